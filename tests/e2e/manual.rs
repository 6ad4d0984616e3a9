//! The help, and the committed completions and man pages, match the command line's definition.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::support::{Scratch, run};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn completions_are_current() {
    for (shell, file) in [("bash", "hpcx.bash"), ("zsh", "_hpcx"), ("fish", "hpcx.fish")] {
        let committed = fs::read_to_string(Path::new(ROOT).join("completions").join(file)).unwrap();
        let current = run(&format!("completions {shell}")).ok() == committed;
        assert!(current, "stale: run `cargo run completions {shell} > completions/{file}`");
    }
}

#[test]
fn man_pages_are_current() {
    let pages = |dir: &Path| -> BTreeMap<_, _> {
        let entries = fs::read_dir(dir).unwrap().map(Result::unwrap);
        entries.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap())).collect()
    };
    let scratch = Scratch::new();
    scratch.run("man .").ok();
    let current = pages(scratch.dir()) == pages(&Path::new(ROOT).join("man/man1"));
    assert!(current, "stale: run `rm -r man/man1 && cargo run man man/man1`");
}

#[test]
fn the_help_groups_the_commands() {
    let ran = run("--help");
    let help = ran.ok();
    assert!(help.contains("Check a node:\n  check  ") && help.contains("--timeout"), "{help}");
    assert!(help.lines().all(|line| line.len() <= 100 && !line.contains('\x1b')), "{help}");
}

#[test]
fn a_guess_at_a_name_gets_the_right_one() {
    for (guess, command) in [("sort", "'radix sort'"), ("sum", "'warpsum'"), ("chek", "'check'")] {
        run(guess).fails(2, command);
    }
}
