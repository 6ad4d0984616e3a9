//! Logs in the wording of autoconf, gcc, clang and GNU make, cut down to what each case needs.

mod systems;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::text::log::Quote;

fn explain(log: &str) -> Explanation {
    Log::read(Box::new(log.as_bytes())).unwrap().explain()
}

/// The cause and the fix of a log that shows a failure.
#[track_caller]
fn diagnosis(log: &str) -> String {
    let Explanation { outcome, diagnosis, .. } = explain(log);
    assert_eq!(outcome, Outcome::Failed, "{log}");
    format!("{} {}", diagnosis.cause.unwrap(), diagnosis.fix.unwrap())
}

#[track_caller]
fn assert_says(log: &str, words: &str) {
    let said = diagnosis(log);
    assert!(said.contains(words), "no {words:?} in: {said}\nof:\n{log}");
}

/// A check in config.log, which fails if there is a message.
fn check(subject: &str, message: &str) -> String {
    let (status, result) = if message.is_empty() { (0, "yes") } else { (1, "no") };
    format!(
        "configure:100: checking {subject}\nconfigure:100: cc -I/opt/cuda/include -L/opt/cuda/lib64 conftest.c >&5\n\
         {message}\nconfigure:100: $? = {status}\n| #error the test program\nconfigure:100: result: {result}\n"
    )
}

fn missing(header: &str) -> String {
    check(&format!("for {header}"), &format!("conftest.c:9:10: fatal error: {header}: No such file or directory"))
}

fn unlinked(function: &str, library: &str) -> String {
    check(&format!("for {function} in -l{library}"), &format!("/usr/bin/ld: cannot find -l{library}"))
}

/// The checks stand between harmless failures. An empty `error` makes it a success.
fn config_log(version: &str, checks: &[String], error: &str) -> String {
    let end = if error.is_empty() {
        "configure: exit 0".into()
    } else {
        format!("configure:104: error: {error}\nconfigure: exit 1")
    };
    format!(
        "It was created by ucx configure {version}, which was\n  $ ./configure --with-cuda=/opt/cuda\n{}{}{}{end}\n",
        missing("windows.h"),
        checks.concat(),
        check("for strlcpy", "conftest.c:4: undefined reference to `strlcpy'"),
    )
}

#[test]
fn one_error_has_the_cause_of_whichever_check_failed() {
    let found = || check("for cuda.h", "");
    let inner = "/opt/cuda/include/cuda_runtime.h:8:10: fatal error: crt/host_config.h: No such file or directory";
    let cached = "configure:9: checking for cuInit in -lcuda\nconfigure:9: result: no\n".to_owned();
    for (version, checks, words) in [
        ("1.19", vec![missing("cuda.h"), missing("cuda_runtime.h")], "cuda.h is missing: it is not under /opt/cuda"),
        ("1.19", vec![found(), unlinked("cuInit", "cuda")], "found (cuda.h), but the linker cannot find -lcuda"),
        ("1.19", vec![found(), check("for cuda_runtime.h", inner)], "but crt/host_config.h, which it includes"),
        ("1.3", vec![found(), unlinked("cuInit", "cuda"), cached], "only from 1.7.0"),
        ("1.19", vec![unlinked("f", "cudart_static"), unlinked("cuInit", "cuda")], "cannot find -lcuda:"),
    ] {
        assert_says(&config_log(version, &checks, "CUDA support is requested but cannot be found"), words);
    }
    assert!(!diagnosis(&config_log("1.10", &[unlinked("cuInit", "cuda")], "no CUDA")).contains("1.7.0"));
}

#[test]
fn a_check_is_found_under_any_name_of_its_package() {
    for (checks, error, words) in [
        (vec![unlinked("deflate", "z")], "zlib is required", "-lz"),
        (vec![missing("gdrapi.h")], "gdrcopy was requested", "gdrapi.h"),
        (vec![missing("event2/event.h")], "libevent not found", "event2/event.h"),
        (vec![unlinked("f", "cudart_static"), missing("nvml.h")], "no nvml header. Install cuda-nvml-dev", "nvml.h"),
        (vec![missing("foo.h"), check("for foo/foo.h", ""), unlinked("f", "foo")], "cannot use foo", "-lfoo"),
        (vec![missing("bar.h"), unlinked("f", "bar")], "bar is needed", "bar.h"),
    ] {
        assert_says(&config_log("1", &checks, error), words);
    }
}

#[test]
fn harmless_checks_are_not_blamed() {
    let checks = [check("whether the compiler accepts -foo", "cc: error: unknown argument: '-foo'")];
    for error in ["--enable-a and --enable-b exclude each other", "Python 3 is required", "your compiler is too old"] {
        let Explanation { diagnosis, .. } = explain(&config_log("1", &checks, error));
        assert_eq!(diagnosis.cause.unwrap(), format!("configure stopped: {error}"));
        assert_eq!(diagnosis.evidence.len(), 1);
    }
    let success = explain(&config_log("1", &[missing("cuda.h")], ""));
    assert_eq!((success.outcome, success.diagnosis.cause), (Outcome::Succeeded, None));
    assert_eq!(success.notes, ["CUDA is off though --with-cuda=/opt/cuda was given (cuda.h was not found)."]);
}

#[test]
fn a_vague_error_is_read_with_what_precedes_it() {
    let checks = "checking for lz4.h... no\nchecking for kqueue... no\n";
    assert_says(&format!("{checks}- Failed to find lz4.h\nconfigure: error: Aborting configure run\n"), "lz4.h");
    assert_says(
        &format!("{checks}configure: WARNING: could not use lz4\nconfigure: error: Cannot continue\n"),
        "lz4.h",
    );
}

#[test]
fn an_excerpt_of_config_log_adds_to_the_output_above_it() {
    let output = "checking for f in -lfoo... no\nconfigure: error: foo is required\n";
    let excerpt = check("for f in -lfoo", "ld: skipping incompatible /x/libfoo.so when searching for -lfoo");
    assert_says(&format!("{output}$ grep -A9 lfoo config.log\n{excerpt}"), "another architecture");
}

#[test]
fn an_error_of_the_compiler_counts_unless_it_is_among_configures_output() {
    let error = "a.c:1:1: error: bad\n";
    assert_says(&format!("{error}{}", config_log("1", &[], "")), "at a.c:1");
    let probe = format!("checking for a... {error}no\n{error}config.status: creating Makefile\n");
    assert_eq!(explain(&probe).outcome, Outcome::Succeeded);
}

#[test]
fn misspelt_options_get_the_nearest_one() {
    for (typed, meant) in [
        ("--with_cude=/x", Some("--with-cuda=/x")),
        ("-prefix=/x", Some("--prefix=/x")),
        ("--enable_thing", Some("--enable-thing")),
        ("--with-thing", None),
    ] {
        assert_eq!(known::option_meant(typed).as_deref(), meant);
    }
    assert_says("configure: error: unrecognized option: `--prefx=/x'\n", "Did you mean --prefix=/x?");
}

#[test]
fn each_message_under_make_has_its_advice() {
    for (messages, words) in [
        ("a.c:1:2: error: x [-Werror=address-of-packed-member]", "-Wno-error=address-of-packed-member"),
        ("a.cc:1:2: error: x [-Werror,-Wunused-variable]", "CXXFLAGS=\"-O2 -Wno-error=unused-variable"),
        ("a.c:1:2: error: implicit declaration of function ‘f’ [-Werror=implicit-function-declaration]", "f is not"),
        ("a.c:1:10: fatal error: 'numa.h' file not found", "libnuma-dev"),
        ("a.cu(3): error: identifier \"x\" is undefined", "at a.cu:3"),
        ("lib/libuct.so: undefined reference to `mlx5dv_init_obj'", "UCX 1.4.0"),
        ("lib/libucs.so: undefined reference to `ucm_global_opts'", "-lucm"),
        ("ld.lld: error: undefined symbol: cuInit", "-lcuda "),
        ("ld: a.o: undefined reference to symbol 'sin@@GLIBC_2.2.5'", "-lm "),
        (
            "ld: warning: libb.so.1, needed by /x/liba.so, not found (try)\n/x/liba.so: undefined reference to `b'",
            "libb.so.1",
        ),
        ("ld: skipping incompatible /x/libb.so when searching for -lb\nld: cannot find -lb", "architecture"),
        ("ld: b.o:(.bss+0x0): multiple definition of `n'; a.o: first defined here", "-fcommon"),
        ("ld: libz.a(a.o): relocation R_X86_64_32 against `x' can not be used; recompile with -fPIC", "libz.a(a.o) is"),
        ("g++: fatal error: Killed signal terminated program cc1plus", "memory"),
        ("a.c:9:1: fatal error: error writing to /tmp/a.s: No space left on device", "TMPDIR"),
        ("a.c:9:1: internal compiler error: Segmentation fault", "crashed"),
        ("nvcc fatal   : Unsupported gpu architecture 'compute_35'", "accept compute_35"),
        ("h.h:1:2: error: #error -- unsupported GNU version! gcc versions later than 12 are not supported!", "-ccbin"),
        ("/tmp/a.s:5: Error: no such instruction: `vpdpbusd %zmm0'", "binutils"),
        ("/bin/sh: 1: bison: not found", "program bison"),
        ("WARNING: 'aclocal-1.13' is missing on your system.", "autoreconf"),
        ("configure.ac:9: error: possibly undefined macro: AC_PROG_LIBTOOL", "macro AC_PROG_LIBTOOL"),
        ("mkdir: cannot create directory ‘/usr/lib/x’: Permission denied", "--prefix"),
        ("something odd", "makes x failed"),
    ] {
        assert_says(&format!("  CC       x.o\n{messages}\nmake: *** [Makefile:9: x] Error 1\n"), words);
    }
}

const PARALLEL: &str = "\
make[1]: Entering directory '/src/demo-2.1/build'
/bin/sh: 1: git: not found
old.c:1:1: error: expected this to fail
make[1]: [Makefile:5: probe] Error 1 (ignored)
  CC       libx_la-error.lo
../a.c:7:3: warning: format \"error: %d\" is odd [-Wformat=]
    7 |   puts(\"a.c:1:1: error: no\");
../b.c:2:10: fatal error: zork.h: No such file or directory
  CC       libx_la-d.lo../c.c:3:1: error: expected ';'
make[1]: *** [Makefile:9: libx_la-c.lo] Error 1
make[1]: *** Waiting for unfinished jobs....
make[1]: *** [Makefile:9: libx_la-b.lo] Error 1
make[1]: Leaving directory '/src/demo-2.1/build'
make: *** [Makefile:3: all] Error 2
";

#[test]
fn under_make_j_the_error_of_the_first_failed_target_is_the_cause() {
    let Explanation { package, version, diagnosis, notes, .. } = explain(PARALLEL);
    assert_eq!((package.unwrap(), version.unwrap()), ("demo".into(), "2.1".into()));
    assert_eq!(diagnosis.cause.unwrap(), "The compiler reports an error at c.c:3: expected ';'");
    assert_eq!(diagnosis.evidence.iter().map(|quote| quote.line).collect::<Vec<_>>(), [9, 10]);
    assert_eq!(notes, ["Other targets failed too: libx_la-b.lo at line 12."]);
}

#[test]
fn what_terminals_and_ci_add_changes_nothing() {
    for log in [PARALLEL.to_owned(), config_log("1", &[missing("cuda.h")], "no CUDA")] {
        let expected = serde_json::to_value(explain(&log)).unwrap();
        for (before, after) in [
            ("", "\r\n"),
            ("\x1b[01m\x1b[K", "\x1b[m\x1b[K  \n"),
            ("    ", "\n"),
            ("> ", "\n"),
            ("2026-03-14T10:00:00.1234567Z ", "\n"),
            ("#12 34.56 ", "\n"),
            ("    17\t", "\n"),
            ("  >> 17    ", "\n"),
            ("50%\r", "\n"),
        ] {
            let dressed: String = log.lines().flat_map(|line| [before, line, after]).collect();
            assert_eq!(serde_json::to_value(explain(&dressed)).unwrap(), expected, "{before:?}");
        }
    }
}

#[test]
fn the_last_attempt_in_a_terminal_counts() {
    let failed = "checking for a.h... no\nconfigure: error: a.h is needed\n";
    let passed = "checking for a.h... yes\nconfig.status: creating Makefile\n  CC      : gcc\n";
    let (broken, built) = ("a.c:1:1: error: bad\nmake: *** [a.o] Error 1\n", "  CC       a.o\n  CCLD     a\n");
    for p in ["$ ", "(base) me@node:~/src$ ", "[me@node src]# ", "me@mac src % ", "bash-5.1$ "] {
        let configure = format!("{p}CC=gcc ../configure \\\n  --with-a='x y' 2>&1 | tee log\n");
        for (log, stage, outcome) in [
            (format!("{configure}{failed}{p}make\nmake: *** No targets.  Stop.\n"), "configure", Outcome::Failed),
            (format!("{configure}{failed}{configure}{passed}"), "configure", Outcome::Succeeded),
            (format!("{configure}{passed}{p}make -j8\n{broken}{p}make clean\n{p}\n"), "make", Outcome::Failed),
            (format!("{configure}{passed}{p}make\n{broken}{p}make\n{built}{p}\n"), "make", Outcome::Succeeded),
            (format!("{configure}{passed}{p}make\n{built}"), "make", Outcome::Unknown),
            (format!("{configure}{passed}{p}make\n{built}^C\n{p}\n"), "make", Outcome::Unknown),
            (format!("{configure}{passed}{p}make >log 2>&1\n{p}\n"), "make", Outcome::Unknown),
        ] {
            let explanation = explain(&log);
            assert_eq!((explanation.stage, explanation.outcome), (Some(stage), outcome), "{log}");
            assert_eq!(explanation.configure_line.unwrap(), "CC=gcc ../configure --with-a='x y'");
        }
    }
}

#[test]
fn a_log_that_is_cut_off_or_lacks_stderr_is_no_success() {
    let (enter, leave) = ("make[1]: Entering directory '/b'\n", "make[1]: Leaving directory '/b'\n");
    let below = "Making all in src\nmake[2]: Entering directory '/b/src'\n  CC       a.o\n  CCLD     a\n\
                 make[2]: Leaving directory '/b/src'\n";
    let make = format!("{enter}{below}make[2]: Entering directory '/b'\nmake[2]: Leaving directory '/b'\n{leave}");
    // Without a config header, the outermost make does not announce itself.
    let twice = "make[2]: Entering directory '/b/src'\nmake[2]: Leaving directory '/b/src'\n";
    let install =
        format!("Making install in src\n{}{enter}{leave}", format!("{enter}{twice}{leave}").replace("/b'", "/b/src'"));
    for log in [make, install, config_log("1", &[], "")] {
        assert_eq!(explain(&log).outcome, Outcome::Succeeded);
        for (end, _) in log.trim_end().match_indices('\n') {
            assert_eq!(explain(&log[..end]).outcome, Outcome::Unknown, "{}", &log[..end]);
        }
    }
    for stdout in [format!("{enter}{below}{leave}"), format!("{enter}  CC       a.o\n{leave}")] {
        assert_eq!(explain(&stdout).outcome, Outcome::Unknown);
    }
}

#[test]
fn features_are_those_that_configure_got_as_far_as() {
    let states = |log: &str| -> Vec<_> { explain(log).features.into_iter().map(|f| (f.name, f.on)).collect() };
    let log = "## Output variables. ##\nHAVE_CUDA_TRUE=''\nHAVE_CUDA_FALSE=''\nHAVE_IB_TRUE=''\nHAVE_IB_FALSE='#'\n\
               AMDEP_TRUE=''\nAMDEP_FALSE='#'\n#define ENABLE_MT 0\n#define HAVE_STDIO_H 1\n";
    assert_eq!(states(log), [("verbs".into(), true), ("mt".into(), false)]);
    let summary =
        states("configure:   UCT modules:   < cuda cma >\nconfigure:  CUDA modules:   < >\n  GUI support: no\n");
    for (name, on) in [("cuda", true), ("gdrcopy", false), ("verbs", false), ("gui", false)] {
        assert!(summary.contains(&(name.into(), on)), "{name}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    /// Lines of several logs, shuffled and cut short.
    #[test]
    fn any_failure_has_evidence_from_its_own_lines(picks in prop::collection::vec((0..1000usize, 0..200usize), 0..30)) {
        let all = config_log("1", &[missing("cudé.h"), unlinked("f", "cuda")], "no CUDA");
        let all = all + PARALLEL + "$ make \\\nchecking é...\n";
        let all: Vec<_> = all.lines().collect();
        let cut = |&(line, length): &(usize, usize)| all[line % all.len()].chars().take(length).collect();
        let lines: Vec<String> = picks.iter().map(cut).collect();
        let Explanation { outcome, diagnosis, .. } = explain(&lines.join("\n"));
        prop_assert_eq!(outcome == Outcome::Failed, !diagnosis.evidence.is_empty());
        for Quote { line, text } in diagnosis.evidence {
            prop_assert!(lines[line as usize - 1].replace('`', "'").contains(&text), "{}: {}", line, text);
        }
    }
}
