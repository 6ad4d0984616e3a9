//! The rules of man/architecture.md, held against the source.

use std::collections::BTreeSet;
use std::path::Path;

use regex_lite::Regex;

/// A module imports only from rows below its own.
const LAYERS: &[&[&str]] = &[
    &["main", "build"],
    &["cli"],
    &["node"],
    &["compute", "net", "text"],
    &["report"],
    &["data"],
    &["timing"],
    &["device"],
    &["input"],
    &["process"],
    &["hostlist"],
    &["error"],
    &["sink", "spelling", "ulimit"],
];

/// Code that only some modules may have: its pattern, those modules, and what the others do instead.
const RESERVED: &[(&str, &[&str], &str)] = &[
    (r"\b(die_of|_exit|process::(exit|abort))\(", &["cli", "process"], "return an error"),
    (r"\be?print(ln)?!|\bstd(out|err)\(\)", &["cli", "process", "build"], "return a result, or tell a Sink"),
    (r"\bclap(_\w+)?::", &["cli"], "take plain arguments"),
    (r"\bthread::spawn\(", &["process"], "use process::spawn or spawn_scoped"),
    (r"\b(set|remove)_var\(", &["process"], "add a row to process/environment.rs"),
    (r"\blibloading::|\bdlopen\(", &["process"], "use process::library"),
    (r"(Gz|Xz|Bz|zstd::)Decoder", &["input"], "use input::unpacked"),
    (r"\berror\.(message|to_string\(\))\s*\.(contains|starts_with|ends_with)\(", &[], "give the error a Cause"),
];

struct Source {
    path: String,
    module: String,
    /// Without comments and tests.
    code: String,
}

fn sources() -> Vec<Source> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let files = files.filter(|file| file.extension().is_some_and(|extension| extension == "rs"));
    let read = |file: std::path::PathBuf| {
        let text = std::fs::read_to_string(&file).unwrap();
        let before_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let code: Vec<_> = before_tests.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        let path = file.strip_prefix(&root).unwrap().display().to_string();
        Source { module: path.split(['/', '.']).next().unwrap().to_owned(), path, code: code.join("\n") }
    };
    files.map(read).filter(|source| !source.path.ends_with("tests.rs") && !source.path.contains("/tests/")).collect()
}

fn row_of(module: &str) -> usize {
    LAYERS.iter().position(|row| row.contains(&module)).unwrap_or_else(|| panic!("`{module}` has no place in LAYERS"))
}

#[test]
fn imports_point_down() {
    let import = Regex::new(r"\bcrate::(\w+|\{[^}]*)").unwrap();
    let mut upward = BTreeSet::new();
    for Source { path, module, code } in sources() {
        for found in import.captures_iter(&code) {
            // Either one module, or a list of them in braces.
            let names = found[1].split(',').filter_map(|item| item.trim_matches(['{', ' ', '\n']).split(':').next());
            let above = names.filter(|name| !name.is_empty() && *name != module && row_of(name) <= row_of(&module));
            upward.extend(above.map(|name| format!("{path} imports {name}")));
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn what_one_layer_does_no_other_repeats() {
    let (sources, mut breaches) = (sources(), Vec::new());
    for (pattern, owners, instead) in RESERVED {
        let pattern = Regex::new(pattern).unwrap();
        for Source { path, code, .. } in sources.iter().filter(|source| !owners.contains(&source.module.as_str())) {
            breaches.extend(pattern.find(code).map(|found| format!("{path} has `{}`: {instead}", found.as_str())));
        }
    }
    assert!(breaches.is_empty(), "{breaches:#?}");
}

#[test]
fn every_dependency_is_used() {
    let manifest = include_str!("../../Cargo.toml");
    let section = manifest.split("\n[").find_map(|section| section.strip_prefix("dependencies]")).unwrap();
    let entries = section.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(" = "));
    let sources = sources();
    let is_used = |name: &String| sources.iter().any(|source| source.code.contains(&format!("{name}::")));
    let unused: Vec<_> = entries.map(|(name, _)| name.replace('-', "_")).filter(|name| !is_used(name)).collect();
    assert!(unused.is_empty(), "{unused:?}");
}
