use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use nix::sys::signal::{Signal, kill};

use super::{all_end, column, finish, proc_file, ranks_below, start};
use crate::support::{Scratch, eventually};

/// Two chunks and a bit, with no period that divides a chunk.
pub fn payload() -> Vec<u8> {
    (0..=250).collect::<Vec<u8>>().repeat(34_000)
}

pub fn names(scratch: &Scratch) -> Vec<String> {
    let name = |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string().unwrap();
    let mut names: Vec<_> = fs::read_dir(scratch.dir()).unwrap().map(name).collect();
    names.sort();
    names
}

#[test]
fn every_rank_gets_a_copy_with_the_permissions_of_the_source() {
    for payload in [payload(), b"short".to_vec(), Vec::new()] {
        let scratch = Scratch::new();
        fs::set_permissions(scratch.write("src", &payload), Permissions::from_mode(0o4571)).unwrap();
        let report = scratch.run("bcast --np 3 --root 1 --file src --to copy{rank} --json").json();
        assert_eq!(report["result"]["crc32"], format!("{:08x}", crc32fast::hash(&payload)));
        assert_eq!(names(&scratch), ["copy0", "copy1", "copy2", "src"]);
        for name in ["copy0", "copy1", "copy2"] {
            assert!(scratch.read(name) == payload);
            assert_eq!(scratch.dir().join(name).metadata().unwrap().mode() & 0o7777, 0o571);
        }
    }
}

#[test]
fn one_rank_writes_a_destination_however_it_is_spelt() {
    let scratch = Scratch::new();
    scratch.write("src", "data");
    scratch.write("0/other", "");
    scratch.write("2/other", "");
    symlink("0", scratch.dir().join("1")).unwrap();
    let report = scratch.run("bcast --np 3 --file src --to {rank}/copy --json").json();
    assert_eq!(column(&report["result"]["copies"], "path"), ["0/copy", "2/copy"]);
    assert_eq!(scratch.read("1/copy"), b"data");
}

#[test]
fn one_existing_destination_stops_every_rank_unless_forced() {
    let scratch = Scratch::new();
    scratch.write("src", "new");
    scratch.write("copy2", "old");
    let ran = scratch.run("bcast --np 3 --file src --to copy{rank}");
    ran.fails(2, "copy2 already exists (rank 2 on ");
    assert_eq!(ran.stderr.matches("error:").count(), 1);
    assert_eq!((names(&scratch).len(), scratch.read("copy2")), (2, b"old".to_vec()));
    scratch.run("bcast --np 3 --file src --to copy{rank} --force").ok();
    assert_eq!(scratch.read("copy2"), b"new");
}

#[test]
fn the_source_is_never_replaced() {
    let scratch = Scratch::new();
    let source = scratch.write("f0", "data");
    symlink("f0", scratch.dir().join("f1")).unwrap();
    let inode = source.metadata().unwrap().ino();
    let report = scratch.run("bcast --np 3 --file f0 --to f{rank} --force --json").json();
    assert_eq!(column(&report["result"]["copies"], "written"), [false, true]);
    assert_eq!((source.metadata().unwrap().ino(), scratch.read("f0")), (inode, scratch.read("f2")));
}

#[test]
fn what_is_no_regular_file_is_refused() {
    let scratch = Scratch::new();
    scratch.write("src", "data");
    nix::unistd::mkfifo(&scratch.dir().join("fifo"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    for (files, words) in [
        ("--file none --to copy", "cannot read none: No such file"),
        ("--file . --to copy", ". is not a regular file"),
        ("--file fifo --to copy", "fifo is not a regular file"),
        ("--file /proc/self/status --to copy", "changed while it was being sent"),
        ("--file src --to fifo", "fifo is not a regular file"),
        ("--file src --to .", ". is a folder"),
        ("--file src --to new/", "new/ names a folder"),
        ("--file src --to none/copy", "cannot find the folder of none/copy"),
    ] {
        scratch.run(&format!("bcast --force {files}")).fails(2, words);
    }
    assert_eq!(names(&scratch), ["fifo", "src"]);
}

#[test]
fn a_killed_writer_leaves_nothing() {
    let scratch = Scratch::new();
    File::create(scratch.dir().join("src")).unwrap().set_len(8 << 30).unwrap();
    let parent = start(&mut scratch.command("bcast --file src --to copy{rank} --threads 1"));
    let ranks = ranks_below(&parent, 1);
    eventually("rank 1 has written", || !proc_file(ranks[0], "io").contains("\nwchar: 0\n"));
    kill(ranks[0], Signal::SIGKILL).unwrap();
    finish(parent).fails(2, "rank 1 ended");
    all_end(&ranks);
    assert_eq!(names(&scratch), ["src"]);
}
