//! Puts a message or a failed check in words: what is wrong, and what to do about it.

use super::blame::Blame;
use super::check::{Check, Sought};
use super::known::{self, Component};
use super::log::Log;
use super::symptom::{Kind, Symptom};

/// A cause, and its fix.
pub type Advice = (String, String);

/// Where a message came up: in the blamed check of configure, or else under make.
pub struct Setting<'a> {
    pub log: &'a Log,
    pub blame: Option<&'a Blame<'a>>,
}

pub fn for_symptom(symptom: &Symptom, setting: &Setting) -> Advice {
    let Symptom { name, detail, .. } = symptom;
    let at = setting.place(symptom);
    match symptom.kind {
        Kind::MissingHeader => missing_header(symptom, setting),
        Kind::MissingLibrary => missing_library(name, setting),
        Kind::UndefinedSymbol => undefined_symbol(symptom, setting),
        Kind::Werror => werror(symptom, setting),
        Kind::NoSpace => (
            format!("The build could not write: {name}."),
            "Free some space, or build elsewhere and set TMPDIR.".into(),
        ),
        Kind::Killed => (
            "The compiler or linker was killed or refused memory: most likely the job ran out of it.".into(),
            "Lower make's -j, or give the job more memory.".into(),
        ),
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
            "Take it out of CFLAGS, CXXFLAGS, LDFLAGS or the configure options, or use a \
             compiler that knows it."
                .into(),
        ),
        Kind::HostCompiler => (
            format!("This CUDA toolkit refuses the host compiler: {name}."),
            "Give nvcc an older gcc with -ccbin, or use a newer toolkit.".into(),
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
            format!("Install {name}, or add its directory with LDFLAGS=-Wl,-rpath-link,DIR."),
        ),
        Kind::NotLoadable => (
            format!("A program was linked, but cannot start: the loader does not find {name}."),
            format!("Add the directory of {name} to LD_LIBRARY_PATH, or link with LDFLAGS=-Wl,-rpath,DIR."),
        ),
        Kind::NotPic => (
            format!("{name} is not position-independent code, which this link needs."),
            format!("Rebuild it with {detail}, or link its shared library."),
        ),
        Kind::MultipleDefinition => (
            format!("{name} is defined in more than one object file."),
            "If a C header defines it, which gcc allowed before 10, configure with CFLAGS=\"-O2 \
             -fcommon\". Otherwise remove one definition."
                .into(),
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
            "Check its permissions. To install without root, configure with a --prefix of your own.".into(),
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
            (cause, setting.provide(name, "CPPFLAGS=-IDIR"))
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

fn missing_program(name: &str) -> Advice {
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
    let cause = match (setting.check(), setting.option(name)) {
        (None, _) => format!("The header {name} is missing{}.", setting.place(symptom)),
        (Some(_), Some((option, directory))) => {
            format!("{name} is missing: it is not under {directory}, the {option} directory.")
        }
        (Some(_), None) => format!("The header {name} is missing{}.", setting.searched("-I")),
    };
    (cause, setting.provide(name, "CPPFLAGS=-IDIR"))
}

fn missing_library(name: &str, setting: &Setting) -> Advice {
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
        return (cause, setting.provide(name, "LDFLAGS=-LDIR"));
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
    let mut fix = format!("Configure with LDFLAGS=-L{toolkit}/lib64/stubs, or install the NVIDIA driver");
    let release = |version: &str| version.split('.').map(|number| number.parse().unwrap_or(0)).collect::<Vec<u32>>();
    if let Some(version) = setting.log.version().filter(|version| setting.log.is_ucx() && release(version) < vec![1, 7])
    {
        cause += &format!(" UCX {version} does not search lib64/stubs; it does only from 1.7.0.");
        fix += ", or use UCX 1.7.0 or later";
    }
    (cause, fix + ".")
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
    if let Some((cause, fix)) = known::link_failure(symbol) {
        return (format!("{symbol} is undefined: {cause}."), fix.into());
    }
    let user = symptom.library().map(|library| format!(", which {library} uses,")).unwrap_or_default();
    let fix = match known::library_of(symbol) {
        Some(library) => format!(
            "Link with -l{library} (LIBS=-l{library}). If it is there already, the linker takes \
             another version of it than the headers are from."
        ),
        None => "Add the library that defines it to LIBS. If it is the project's own, run make \
                 clean, and look for an older installed copy."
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
    let package = if setting.log.is_ucx() { "UCX" } else { "code" };
    if let Some(gcc) = known::first_gcc_to_warn(warning) {
        cause += &format!(" That warning came with gcc {gcc}: the compiler is probably newer than this {package}.");
    }
    (cause, format!("Configure with {flags}=\"-O2 -Wno-error{suffix}\", or use a newer release or an older compiler."))
}

impl Setting<'_> {
    fn check(&self) -> Option<&Check> {
        self.blame.map(|blame| blame.check)
    }

    /// Where a message arose, as the end of a sentence. The lines of a test program say nothing.
    fn place(&self, symptom: &Symptom) -> String {
        match (self.check(), symptom.place()) {
            (Some(check), _) => format!(" (checking {})", check.subject),
            (None, Some((file, line))) => format!(" at {}:{line}", file.trim_start_matches("../")),
            (None, None) => String::new(),
        }
    }

    /// The installed header in which a check's message arose, if it was not in the test program.
    fn header_at<'s>(&self, symptom: &'s Symptom) -> Option<&'s str> {
        let (file, _) = symptom.place().filter(|_| self.blame.is_some())?;
        Some(file).filter(|file| !file.contains("conftest"))
    }

    fn headers_but(&self, subject: &str) -> String {
        match self.blame.and_then(|blame| blame.header) {
            Some(header) => format!("The headers were found ({header}), but {}", subject.to_lowercase()),
            None => subject.to_owned(),
        }
    }

    fn searched(&self, flag: &str) -> String {
        match self.check().map(|check| check.directories(flag)) {
            Some(directories) if !directories.is_empty() => {
                format!(": it is not in {} or the system's directories", directories.join(", "))
            }
            _ => String::new(),
        }
    }

    /// The `--with-X=DIR` that was meant to supply the header or library `name`.
    fn option(&self, name: &str) -> Option<(String, String)> {
        let command = self.check().map_or("", |check| &check.command);
        let message = self.log.configure.error.as_ref().map(|error| error.message.to_lowercase()).unwrap_or_default();
        let mut given = self.log.configure.arguments().into_iter().filter_map(|argument| {
            let (option, directory) = argument.split_once('=')?;
            let (package, directory) = (option.strip_prefix("--with-")?, directory.trim_end_matches('/'));
            let by_name = name.contains(package) || Component::with_part(name).is_some_and(|c| c.name == package);
            // Flags of other packages linger on the command line, so a flag alone is no proof.
            let by_flag = command.contains(&format!("-I{directory}/")) && message.contains(package);
            (directory.contains('/') && (by_name || by_flag)).then(|| (option.to_owned(), directory.to_owned()))
        });
        given.next_back()
    }

    /// How to supply a missing header or library.
    fn provide(&self, name: &str, variable: &str) -> String {
        let install = known::source_of(name).unwrap_or("its development package");
        if self.check().is_some_and(|check| check.command.contains("-Iyes/")) {
            return "A --with option was taken for the directory \"yes\": give it one, as in --with-NAME=DIR.".into();
        }
        let usual =
            || Component::with_part(name).filter(|_| self.blame.is_some()).map(|c| format!("--with-{}", c.name));
        match self.option(name).map(|(option, _)| option).or_else(usual) {
            Some(option) => {
                let file = if name.contains('.') {
                    format!("include/{}", name.rsplit("include/").next().unwrap_or(name))
                } else {
                    format!("lib{name}.so in lib or lib64")
                };
                format!("Install {install}, or give {option}=DIR with the directory that has {file}.")
            }
            None => format!("Install {install}, or configure with {variable} for the directory that has it."),
        }
    }
}
