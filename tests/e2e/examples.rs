//! The `console` blocks of the README and the manual print what they show.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::{Run, Scratch, binary};

/// Each command of a page, with the output that follows it.
fn examples(page: &str) -> Vec<(String, String)> {
    let mut found: Vec<(String, String)> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.split("```").next().unwrap().split_inclusive('\n') {
            match (line.strip_prefix("$ "), found.last_mut()) {
                (Some(command), _) => found.push((command.into(), String::new())),
                (None, Some((command, _))) if command.ends_with("\\\n") => command.push_str(line),
                (None, last) => last.expect("a block starts with a command").1.push_str(line),
            }
        }
    }
    found
}

#[test]
fn print_what_they_show() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manual = fs::read_dir(root.join("man")).unwrap().map(|entry| entry.unwrap().path());
    let path = format!("{}:{}", binary().parent().unwrap().display(), std::env::var("PATH").unwrap());
    let trimmed = |text: &str| text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    let (mut ran, mut wrong) = (0, Vec::new());
    for page in manual.filter(|path| path.is_file()).chain([root.join("README.md")]) {
        let scratch = Scratch::new();
        for (command, shown) in examples(&fs::read_to_string(&page).unwrap()) {
            let mut shell = Command::new("bash");
            shell.args(["-c", &format!("exec 2>&1\n{command}")]).current_dir(scratch.dir()).stdin(Stdio::null());
            let printed = shell.env("PATH", &path).env("CUDA_VISIBLE_DEVICES", "").ran().stdout;
            if trimmed(&printed) != trimmed(&shown) {
                wrong.push(format!("{}: $ {command}shows:\n{shown}prints:\n{printed}", page.display()));
            }
            ran += 1;
        }
    }
    assert!(ran > 0 && wrong.is_empty(), "{}", wrong.join("\n"));
}
