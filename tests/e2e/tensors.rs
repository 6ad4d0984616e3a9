//! Checkpoints, narrow floats, and `warpsum --stats`.

use std::process::Command;

use half::{bf16, f16};
use serde_json::{Map, json};

use crate::support::{Run, Scratch, binary};

/// A safetensors file of tensors with these names, types, shapes and bytes.
fn checkpoint(tensors: &[(&str, &str, &[usize], Vec<u8>)]) -> Vec<u8> {
    let (mut header, mut items) = (Map::new(), Vec::new());
    for (name, dtype, shape, bytes) in tensors {
        let offsets = [items.len(), items.len() + bytes.len()];
        header.insert((*name).to_owned(), json!({"dtype": dtype, "shape": shape, "data_offsets": offsets}));
        items.extend(bytes);
    }
    let header = serde_json::to_vec(&header).unwrap();
    [(header.len() as u64).to_le_bytes().to_vec(), header, items].concat()
}

fn halves(items: &[f32]) -> Vec<u8> {
    items.iter().flat_map(|&item| f16::from_f32(item).to_le_bytes()).collect()
}

fn brain_floats(items: &[f32]) -> Vec<u8> {
    items.iter().flat_map(|&item| bf16::from_f32(item).to_le_bytes()).collect()
}

fn model() -> Scratch {
    let scratch = Scratch::new();
    let tensors: [(&str, &str, &[usize], Vec<u8>); 7] = [
        ("mask", "I8", &[3], vec![1, 255, 4]),
        ("layer.0", "F16", &[2, 2], halves(&[1.0, 2.0, 0.5, -3.0])),
        ("layer.1", "BF16", &[1, 2, 2], brain_floats(&[4.0, f32::NAN, f32::INFINITY, f32::NAN])),
        ("quantised", "F8_E4M3", &[4], vec![0x7e, 0x01, 0xb8, 0xff]),
        ("empty", "F32", &[0, 5], Vec::new()),
        ("step", "I64", &[], 7i64.to_le_bytes().into()),
        ("rotary", "C64", &[1], vec![0; 8]),
    ];
    scratch.write("m.safetensors", checkpoint(&tensors));
    scratch
}

#[test]
fn stats_find_the_layer_that_blew_up() {
    let scratch = model();
    let ran = scratch.run("warpsum m.safetensors --stats --format csv");
    let expected = "name,dtype,shape,sum,min,max,nan,inf,first_non_finite\n\
                    mask,i8,3,4,-1,4,0,0,\n\
                    layer.0,f16,2x2,0.5,-3.0,2.0,0,0,\n\
                    layer.1,bf16,1x2x2,NaN,4.0,inf,2,1,1\n\
                    quantised,f8_e4m3,4,NaN,-1.0,448.0,1,0,3\n\
                    empty,f32,0x5,0.0,,,0,0,\n\
                    step,i64,scalar,7,7,7,0,0,\n";
    assert_eq!(ran.ok(), expected);
    ran.fails(0, "array rotary: the array holds items of type C64, and is left out");
    let json = scratch.run("warpsum m.safetensors --stats --tensor layer.1 --json").json();
    let layer = json!({"name": "layer.1", "dtype": "bf16", "shape": [1, 2, 2], "items": 4, "sum": "NaN", "min": 4.0,
                       "max": "inf", "nan": 2, "inf": 1, "first_non_finite": 1});
    assert_eq!(json["result"]["arrays"], json!([layer]));
}

#[test]
fn every_command_takes_a_tensor_by_name() {
    let scratch = model();
    assert_eq!(scratch.run("warpsum m.safetensors --column layer.0").ok(), "0.5\n");
    assert_eq!(scratch.run("radix sort m.safetensors --tensor layer.0").ok(), "-3.0\n0.5\n1.0\n2.0\n");
    assert_eq!(scratch.run("matpow m.safetensors --tensor layer.0 --power 2").ok(), "2.0\t-4.0\n-1.0\t10.0\n");
    assert_eq!(scratch.run("hash m.safetensors --keys mask --values mask --get 4").ok(), "4\t4\n");
    scratch.run("warpsum m.safetensors").fails(2, "7 arrays: 1 \"mask\"");
    let whole = scratch.read("m.safetensors");
    assert_eq!(scratch.command("warpsum - --column step").ran_with(&whole).ok(), "7\n");
    for length in [3, 20, whole.len() - 1] {
        scratch.write("cut.safetensors", &whole[..length]);
        scratch.run("warpsum cut.safetensors --stats").fails(2, "cut off");
    }
}

#[test]
fn raw_halves_sum_to_the_bits_of_their_widening() {
    let scratch = Scratch::new();
    let items: Vec<f32> = (0..200_003).map(|n| (n % 255 - 127) as f32 * 2f32.powi(n % 19 - 11)).collect();
    scratch.write("f16.bin", halves(&items));
    scratch.write("bf16.bin", brain_floats(&items));
    scratch.write("f32.bin", bytemuck::cast_slice(&items));
    let expected = scratch.run("warpsum f32.bin --dtype f32");
    for dtype in ["f16", "bf16"] {
        assert_eq!(scratch.run(&format!("warpsum {dtype}.bin --dtype {dtype}")).ok(), expected.ok());
    }
    scratch.write("list", "1\n");
    scratch.write("one.bin", halves(&[1.5]));
    assert_eq!(scratch.run("hash --keys list --values one.bin --dtype f16 --get 1").ok(), "1\t1.5\n");
    scratch.run("warpsum list --dtype f16").fails(2, "converts no other");
    scratch.run("warpsum --dtype bf16").fails(2, "only for the items of a .bin file");
}

#[test]
#[ignore = "needs python3 with NumPy"]
fn stats_agree_with_numpy() {
    let scratch = Scratch::new();
    let script = scratch.write("stats.py", include_str!("tensors/stats.py"));
    Command::new("python3").arg(script).arg(binary()).current_dir(scratch.dir()).ran().ok();
}
