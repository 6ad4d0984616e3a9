//! A message names the flag that the user typed, and none that the command lacks.

use regex_lite::Regex;

use crate::support::{Scratch, run};

fn inputs() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("pairs.csv", "k,v\n-1,-2\n3,4\n");
    scratch.write("wide.csv", "k,v\n1,-1\n2,18446744073709551615\n");
    scratch.write("plain.csv", "k,v\n1,2\n");
    scratch.write("minus.txt", "-1\n");
    scratch.write("odd.bin", [0; 6]);
    scratch.write("square.txt", "1 0\n0 1\n");
    scratch.run("radix sort pairs.csv --keys k --values v -o pairs.npz").ok();
    scratch.run("radix sort minus.txt --dtype f32 -o floats.npy").ok();
    scratch
}

/// Each case is a line to type, words of its error, and a flag that the error must not name.
#[track_caller]
fn assert_errors(cases: &[(&str, &str, &str)]) {
    let (scratch, flag) = (inputs(), Regex::new(r"--[a-z][a-z-]*").unwrap());
    for (line, words, untyped) in cases {
        let ran = scratch.run(line);
        assert!(ran.code.is_some_and(|code| code > 0) && ran.stderr.contains(words), "{line}\n{}", ran.stderr);
        let command: Vec<_> = line.split(' ').take(if line.starts_with("radix") { 2 } else { 1 }).collect();
        let help = run(&format!("{} --help", command.join(" "))).stdout;
        for named in flag.find_iter(&ran.stderr).map(|found| found.as_str()) {
            let exists = line.contains(named) || flag.find_iter(&help).any(|found| found.as_str() == named);
            assert!(exists && named != *untyped, "{line}\n{}", ran.stderr);
        }
    }
}

#[test]
fn aliases_and_short_forms_stay_as_typed() {
    assert_errors(&[
        ("warpsum pairs.npz --tensor w", "--tensor w names none", "--column"),
        ("warpsum pairs.npz --column w", "--column w names none", "--tensor"),
        ("warpsum --tensor w", "--tensor <COLUMN> <FILE>", "--column"),
        ("matpow square.txt --power 2 --column w", "leave out --column", "--tensor"),
        ("warpsum -o sum.npy", "-o needs an input", "--time"),
        ("warpsum --time", "--time needs an input", "--output"),
        ("warpsum minus.txt --stats -osum.npy", "'-o <FILE>'", "--output"),
        ("wildcard x -rB many", "for '-B <N>'", "--before-context"),
        ("wildcard x --colour=red", "for '--colour <WHEN>'", "--color"),
        ("collective allreduce --size 1K --expect 1e9 --iterations 1 --warmup 0", "--size ", "--sizes"),
        ("bcast --to x --size 1", "--to needs --file", "--force"),
    ]);
}

#[test]
fn a_column_is_named_by_the_flag_that_chose_it() {
    assert_errors(&[
        ("radix sort pairs.csv --column w", "--column w names none", "--keys"),
        ("radix sort pairs.npz --tensor w", "--tensor w names none", "--keys"),
        ("radix sort pairs.csv --keys w", "--keys w names none", "--column"),
        ("radix sort pairs.csv --keys w --rows", "--keys w names none", "--column"),
        ("matpow square.txt --power 2 --vector pairs.npz", "one is needed", "--tensor"),
    ]);
}

#[test]
fn a_type_is_named_by_the_flag_that_sets_it() {
    assert_errors(&[
        ("hash pairs.csv --get 1 --key-dtype u32", "with --key-dtype", "--dtype"),
        ("hash pairs.csv --get 1 --value-dtype u32", "with --value-dtype", "--dtype"),
        ("hash pairs.csv --get 1 --dtype u32", "with --dtype", "--value-dtype"),
        ("hash plain.csv --query minus.txt --key-dtype u32", "with --key-dtype", "--dtype"),
        ("reduce-by-key pairs.npz --key-dtype u32", "another --key-dtype", "--dtype"),
        ("reduce-by-key pairs.npz --value-dtype u32", "another --value-dtype", "--dtype"),
        ("reduce-by-key --keys odd.bin --op count", "add --key-dtype", "--dtype"),
        ("reduce-by-key --keys odd.bin --op count --key-dtype u32", "check --key-dtype", "--dtype"),
        ("reduce-by-key --keys odd.bin --op count --dtype u32", "check --dtype", "--key-dtype"),
        ("radix sort pairs.csv --keys k --key-dtype u32 --rows", "with --key-dtype", "--dtype"),
        ("radix sort pairs.csv --keys k --values v --dtype u32", "with --dtype", "--key-dtype"),
        ("radix sort wide.csv --keys k --values v --dtype u32", "add --value-dtype f64", "--dtype"),
        ("radix digit --file floats.npy", "must be integers", "--key-dtype"),
    ]);
}

#[test]
fn an_input_is_refused_with_only_the_flag_that_it_rules_out() {
    assert_errors(&[
        ("warpsum minus.txt --n 5", "'--n <COUNT>'", "--plot"),
        ("warpsum minus.txt --plot a.svg", "an input has one size", "--n"),
        ("radix sort minus.txt --bench --plot a.svg", "an input has one size", "--n"),
        ("hash pairs.csv --bench --plot a.svg", "an input has one size", "--n"),
        ("reduce-by-key --keys minus.txt --op count --bench --plot a.svg", "an input has one size", "--n"),
    ]);
}

#[test]
fn a_flag_of_another_command_leads_to_this_ones() {
    for (line, own) in [
        ("radix sort --sizes 1:4", "'--n'"),
        ("warpsum -n 4", "'--n'"),
        ("bandwidth --n 1M", "'--sizes'"),
        ("bcast --n 4", "'--np'"),
        ("reduce-by-key - --column v", "'--keys'"),
        ("warpsum - --keys k", "'--column'"),
    ] {
        run(line).fails(2, own);
    }
}
