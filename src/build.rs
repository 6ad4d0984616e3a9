//! Links the C++ runtime that libzmq needs statically, so that a node needs only libc and libgcc.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-env-changed=CXX");
    let compiler = env::var_os("CXX").unwrap_or_else(|| "c++".into());
    let found = Command::new(compiler).arg("-print-file-name=libstdc++.a").output()?;
    let archive = PathBuf::from(String::from_utf8_lossy(&found.stdout).trim());
    if !archive.is_absolute() {
        println!("cargo::warning=no libstdc++.a (libstdc++-static on RHEL): the binary will need libstdc++.so");
        return Ok(());
    }
    // The linker takes the shared library from any directory that has both kinds.
    let alone = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(alone.join("libstdc++.a"), fs::read(archive)?)?;
    println!("cargo::rustc-link-search=native={}", alone.display());
    Ok(())
}
