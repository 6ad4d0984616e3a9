//! Puts a message or a failed check in words: what is wrong, and what to do about it.

use super::blame::Blame;
use super::check::{Check, Sought};
use super::known::{self, Architecture};
use super::setting::Setting;
use super::symptom::{Kind, Symptom};
use super::system::{System, capitalized};

/// A cause, and its fix.
pub type Advice = (String, String);

pub fn for_symptom(symptom: &Symptom, setting: &Setting) -> Advice {
    let Symptom { name, detail, .. } = symptom;
    let (at, system) = (setting.place(symptom), setting.log.system());
    match symptom.kind {
        Kind::MissingHeader => missing_header(symptom, setting),
        Kind::MissingLibrary => missing_library(name, setting),
        Kind::UndefinedSymbol => undefined_symbol(symptom, setting),
        Kind::Werror => werror(symptom, setting),
        Kind::NoSpace => (
            format!("The build could not write: {name}."),
            "Free some space, or build elsewhere and set TMPDIR.".into(),
        ),
        Kind::Killed => killed(system),
        Kind::GpuArchitecture => gpu_architecture(name, system),
        Kind::CompilerCrash => {
            (format!("The compiler crashed{at}: {name}"), "Use another version of the compiler, or a lower -O.".into())
        }
        Kind::MissingAutotool => (
            format!("make wants to regenerate the build files with {name}, which is not installed."),
            "Run autoreconf -fi and configure again, or unpack the release anew: a copy upsets its time stamps.".into(),
        ),
        Kind::MissingMacro => (
            format!("autoconf does not know the macro {name}."),
            "Install libtool, pkg-config or autoconf-archive, whichever has it, and run autoreconf -fi.".into(),
        ),
        Kind::MissingProgram => missing_program(name),
        Kind::BadFlag => (
            format!("The compiler or linker does not accept {detail}{name}."),
            "Take it out of CFLAGS, CXXFLAGS, LDFLAGS or the build's options, or use a compiler that knows it.".into(),
        ),
        Kind::HostCompiler => (
            format!("This CUDA toolkit refuses the host compiler: {name}."),
            match system {
                System::CMake => "Name an older gcc with -DCMAKE_CUDA_HOST_COMPILER, or use a newer toolkit.".into(),
                System::Pip => "Set CC and CXX to an older gcc, or use a newer toolkit.".into(),
                _ => "Give nvcc an older gcc with -ccbin, or use a newer toolkit.".into(),
            },
        ),
        Kind::OldAssembler => (
            format!("The assembler does not know the instruction {name}: it is older than the compiler."),
            "Use newer binutils, or an older -march.".into(),
        ),
        Kind::PackageVersion => (
            format!("pkg-config finds version {detail}, which does not meet the requirement on {name}."),
            "Install a version that does, and put the directory of its .pc file first in PKG_CONFIG_PATH.".into(),
        ),
        Kind::MissingPackage => (
            format!("pkg-config does not find the package {name}."),
            format!("Install its development package, or add the directory of {name}.pc to PKG_CONFIG_PATH."),
        ),
        Kind::WrongArchitecture => (
            format!("{name} is built for another architecture, so the linker cannot use it for {detail}."),
            "Point -L in LDFLAGS at a build for this machine, such as lib64 in place of lib.".into(),
        ),
        Kind::MissingDependency => (
            format!("{detail} needs {name}, which the linker does not find."),
            format!("Install {name}, or {} for its directory.", system.pass("LDFLAGS", "-Wl,-rpath-link,DIR")),
        ),
        Kind::NotLoadable => (
            format!("A program was linked, but cannot start: the loader does not find {name}."),
            format!("Add the directory of {name} to LD_LIBRARY_PATH, or {}.", system.pass("LDFLAGS", "-Wl,-rpath,DIR")),
        ),
        Kind::OldLibrary => (
            format!("A program of the build cannot start: {name} is too old, and lacks {detail}."),
            "Load the module of the compiler that built it, or put a newer library first in LD_LIBRARY_PATH.".into(),
        ),
        Kind::ArgumentMismatch => (
            "A Fortran routine is called with arguments of different types, which gfortran allowed before 10.".into(),
            format!("{}.", capitalized(&system.pass("FFLAGS", "-fallow-argument-mismatch"))),
        ),
        Kind::NotPic => (
            format!("{name} is not position-independent code, which this link needs."),
            format!("Rebuild it with {detail}, or link its shared library."),
        ),
        Kind::MultipleDefinition => (
            format!("{name} is defined in more than one object file."),
            format!(
                "If a C header defines it, which gcc allowed before 10, {}. Otherwise remove one definition.",
                system.pass("CFLAGS", "-O2 -fcommon")
            ),
        ),
        Kind::Undeclared if setting.check().is_none_or(|_| setting.header_at(symptom).is_none()) => (
            format!("{name} is not declared{at}: no header that was included has it."),
            format!("Use a version of the dependency that has {name}, or include the header that declares it."),
        ),
        Kind::Undeclared | Kind::CompileError => {
            let message = symptom.quote.text.split_once("rror: ").map_or(&**name, |(_, message)| message);
            match setting.header_at(symptom) {
                Some(header) => (
                    format!("{header} is there but does not compile: {message}"),
                    "Use a compiler and a version of that package that suit each other.".into(),
                ),
                None => (
                    format!("The compiler reports an error{at}: {message}"),
                    "Use the versions of the compiler and the dependencies that this release asks for, \
                     or correct the code."
                        .into(),
                ),
            }
        }
        Kind::Denied => (
            format!("The build is not allowed to use {name}."),
            format!("Check its permissions. To install without root, {} of your own.", system.prefix()),
        ),
        Kind::FailedTest => (format!("The test {name} failed."), "Read test-suite.log in the test's directory.".into()),
        Kind::Other => (
            format!("A command failed{at}: {}", symptom.quote.text),
            "Run that command alone, and follow its message.".into(),
        ),
    }
}

/// For a check that failed with no message.
pub fn for_check(blame: &Blame, setting: &Setting) -> Advice {
    let check = blame.check;
    match check.sought() {
        Sought::Header(name) => {
            let under = setting.option(name).map(|(option, directory)| format!(" under {directory} ({option})"));
            let cause = format!("{name} was not found{}, or does not compile.", under.unwrap_or_default());
            (cause, setting.provide(name))
        }
        Sought::Library { name, function } => {
            let (_, fix) = missing_library(name, setting);
            (format!("{} -l{name} was not found, or lacks {function}.", setting.headers_but("The library")), fix)
        }
        Sought::Search(function) => search_failed(function, check),
        Sought::Declaration(name) => {
            (format!("The headers do not declare {name}."), format!("Use a version of the dependency that has {name}."))
        }
        Sought::Name(name) if check.script_line.is_some() && check.command.is_empty() => missing_program(name),
        Sought::Name(name) => {
            (format!("{name} was not found."), format!("Install {name}, or tell configure where it is."))
        }
        Sought::Other if check.subject.ends_with("compiler works") => (
            "The compiler cannot build a program: it is missing or broken, or refuses the flags.".into(),
            "Check CC, CFLAGS, LDFLAGS and LIBS, and that the compiler's module is loaded.".into(),
        ),
        Sought::Other => (
            format!("The check \"{}\" failed.", check.subject),
            "Provide what it tests for, or turn off the feature that needs it; configure --help lists the options."
                .into(),
        ),
    }
}

pub fn killed(system: System) -> Advice {
    let cause = "The compiler or linker was killed or refused memory: most likely the job ran out of it.";
    (cause.into(), format!("{}, or give the job more memory.", system.fewer_jobs()))
}

fn gpu_architecture(name: &str, system: System) -> Advice {
    let (why, toolkit) = match known::architecture(name) {
        Some(Architecture::DroppedBy(major)) => {
            (format!(": CUDA {major} has dropped it"), format!("CUDA {}", major - 1))
        }
        Some(Architecture::CameWith(release)) => {
            (format!(": it needs CUDA {release} or later"), "a newer toolkit".into())
        }
        None => (String::new(), "a toolkit that knows it".into()),
    };
    (
        format!("This nvcc does not accept {name}{why}."),
        format!("Take it out of {}, or use {toolkit}.", system.architectures()),
    )
}

/// For a header or library that is installed, or whose place the user has named.
fn misplaced(name: &str, setting: &Setting) -> Option<Advice> {
    let is_header = name.contains('.');
    let (file, folder) = if is_header { (name.to_owned(), "include") } else { (format!("lib{name}.so"), "lib") };
    if let Some((variable, directory)) = setting.home(name) {
        let is_inner = directory.split('/').any(|part| part == folder);
        let hint = if is_inner { format!(", not to the {folder} directory itself") } else { String::new() };
        let cause = format!("{file} is missing: it is not under {directory}/{folder}, where {variable} points.");
        return Some((cause, format!("Set {variable} to the directory that has {folder}/{file}{hint}.")));
    }
    setting.had_found(name).then(|| {
        let given =
            setting.option(name).map(|(option, directory)| format!(" ({option}={directory})")).unwrap_or_default();
        let cause =
            format!("{file} or its package was found{given}, but this target's flags lack its {folder} directory.");
        let fix = format!(
            "{}. The fault is in the project's build files, so a newer release may mend it.",
            capitalized(&setting.log.system().search(is_header))
        );
        (cause, fix)
    })
}

pub fn missing_program(name: &str) -> Advice {
    (
        format!("The program {name} was not found."),
        "Install it or load its module, or add its directory to PATH.".into(),
    )
}

fn search_failed(function: &str, check: &Check) -> Advice {
    let absent = check.symptoms.iter().filter(|symptom| symptom.kind == Kind::MissingLibrary);
    let absent: Vec<_> = absent.map(|symptom| format!("-l{}", symptom.name)).collect();
    let tried =
        if absent.is_empty() { String::new() } else { format!(": the linker cannot find {}", absent.join(" or ")) };
    let fix = "Install the development package of a library that has it, or add its directory with LDFLAGS=-LDIR.";
    (format!("No library provides {function}{tried}."), fix.into())
}

fn missing_header(symptom: &Symptom, setting: &Setting) -> Advice {
    let name = &symptom.name;
    if let Some(outer) = setting.header_at(symptom) {
        let source = known::source_of(name).unwrap_or("the rest of that package, or the package that it depends on");
        let cause =
            format!("The installation is incomplete: {outer} is there, but {name}, which it includes, is missing.");
        return (cause, format!("Install {source}."));
    }
    if let Some(advice) = misplaced(name, setting) {
        return advice;
    }
    let cause = match (setting.check(), setting.option(name)) {
        (None, _) => format!("The header {name} is missing{}.", setting.place(symptom)),
        (Some(_), Some((option, directory))) => {
            format!("{name} is missing: it is not under {directory}, the {option} directory.")
        }
        (Some(_), None) => format!("The header {name} is missing{}.", setting.searched("-I")),
    };
    (cause, setting.provide(name))
}

fn missing_library(name: &str, setting: &Setting) -> Advice {
    if let Some(advice) = misplaced(name, setting).filter(|_| name != "cuda") {
        return advice;
    }
    let mut cause = format!("{} cannot find -l{name}{}.", setting.headers_but("The linker"), setting.searched("-L"));
    match setting.check().map(|check| (check, check.sought())) {
        Some((check, Sought::Search(function))) => return search_failed(function, check),
        Some((_, Sought::Library { name: sought, .. })) if sought == name => {}
        Some((check, _)) if check.ran_a_test_program => {
            cause =
                format!("The linker cannot find -l{name}, which was on the link line when checking {}.", check.subject);
            let fix =
                format!("Install lib{name}, add its directory with LDFLAGS=-LDIR, or take it out of LIBS and LDFLAGS.");
            return (cause, fix);
        }
        _ => {}
    }
    if name != "cuda" {
        return (cause, setting.provide(name));
    }
    // libcuda belongs to the driver. For machines without one, the toolkit has a stub.
    let toolkit = setting.option(name).map_or("/usr/local/cuda".into(), |(_, directory)| directory);
    if setting.check().is_some_and(|check| check.command.contains("/stubs")) {
        let fix = format!(
            "Install the NVIDIA driver, or the toolkit's stub (cuda-driver-dev or \
             cuda-driver-devel), so that {toolkit}/lib64/stubs/libcuda.so exists."
        );
        return (cause, fix);
    }
    let with_stub = setting.log.system().pass("LDFLAGS", &format!("-L{toolkit}/lib64/stubs"));
    let mut fix = format!("{}, or install the NVIDIA driver.", capitalized(&with_stub));
    if let Some(fault) = known::fault(Kind::MissingLibrary, name, setting.built()) {
        cause += &format!(" {}", fault.cause);
        fix += &format!(" {}", fault.fix);
    }
    (cause, fix)
}

fn undefined_symbol(symptom: &Symptom, setting: &Setting) -> Advice {
    let symbol = &symptom.name;
    match setting.check().map(|check| (check, check.sought())) {
        Some((check, Sought::Search(function))) if function == symbol => return search_failed(function, check),
        Some((_, Sought::Library { name, function })) if function == symbol => {
            let cause =
                format!("-l{name} was found but has no {symbol}: it is too old, or another library of that name.");
            return (
                cause,
                format!("Install a version that has {symbol}, and put its directory first with LDFLAGS=-LDIR."),
            );
        }
        _ => {}
    }
    if let Some(fault) = known::fault(Kind::UndefinedSymbol, symbol, setting.built()) {
        return (format!("{symbol} is undefined: {}", fault.cause), fault.fix.into());
    }
    let user = symptom.library().map(|library| format!(", which {library} uses,")).unwrap_or_default();
    let fix = match known::library_of(symbol) {
        Some(library) => format!(
            "Link with -l{library} ({}). If it is there already, the linker takes another version of it than the \
             headers are from.",
            setting.log.system().pass("LIBS", &format!("-l{library}"))
        ),
        None => "Link with the library that defines it. If it is the project's own, build from clean, and look for an \
                 older installed copy."
            .into(),
    };
    (format!("The symbol {symbol}{user} is undefined: nothing on the link line defines it."), fix)
}

fn werror(symptom: &Symptom, setting: &Setting) -> Advice {
    let (Symptom { name: message, detail: warning, .. }, at) = (symptom, setting.place(symptom));
    let is_cxx =
        symptom.place().is_some_and(|(file, _)| [".cc", ".cpp", ".cxx", ".hpp"].iter().any(|end| file.ends_with(end)));
    let flags = if is_cxx { "CXXFLAGS" } else { "CFLAGS" };
    let suffix = if warning.is_empty() { String::new() } else { format!("={warning}") };
    let mut cause = format!("-Werror{suffix} turns a warning into an error{at}: {message}.");
    let package = setting.log.package().unwrap_or("code");
    if let Some(gcc) = known::first_gcc_to_warn(warning) {
        cause += &format!(" That warning came with gcc {gcc}: the compiler is probably newer than this {package}.");
    }
    let pass = setting.log.system().pass(flags, &format!("-O2 -Wno-error{suffix}"));
    (cause, format!("{}, or use a newer release or an older compiler.", capitalized(&pass)))
}
