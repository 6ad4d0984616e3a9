//! Logs of CMake, Ninja, Meson, pip, Spack and plain make.

use super::*;

#[track_caller]
fn assert_ends(log: &str, stage: &str, outcome: Outcome) {
    let explanation = explain(log);
    assert_eq!((explanation.stage, explanation.outcome), (Some(stage), outcome), "{log}");
}

#[test]
fn a_prompt_after_make_is_no_evidence_of_success() {
    let built = "  CC       a.o\n  CCLD     a\n";
    for (end, words) in [
        ("bash: make: command not found", "program make"),
        ("Killed", "memory"),
        ("Segmentation fault (core dumped)", "signal: Segmentation fault"),
        ("slurmstepd: error: *** STEP 7.0 ON n1 CANCELLED AT 2026-03-14T10:00:00 DUE TO TIME LIMIT ***", "time limit"),
        (
            "make: *** [a] Terminated\nslurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 1 DUE TO TIME LIMIT ***",
            "time limit",
        ),
        ("CMake Error at CMakeLists.txt:3 (message):\n  No good.\n", "CMake stopped: No good."),
    ] {
        for steps in ["", built] {
            assert_says(&format!("$ make\n{steps}{end}\n$ \n"), words);
        }
    }
    let recursive = format!("make[1]: Entering directory '/b'\n{built}make[1]: Leaving directory '/b'\n");
    for (command, output, outcome) in [
        ("make", "", Outcome::Unknown),
        ("make", "  CC       a.o\n", Outcome::Unknown),
        ("make | head -4", &*recursive, Outcome::Unknown),
        ("make 2>&1 | grep -v error", built, Outcome::Unknown),
        ("make &", built, Outcome::Unknown),
        ("make", &format!("{built}Connection to n1 closed by remote host.\n"), Outcome::Unknown),
        ("make", &format!("{built}client_loop: send disconnect: Broken pipe\n"), Outcome::Unknown),
        ("make 2>&1 | tee log", built, Outcome::Succeeded),
        ("make", &format!("/bin/sh: 1: git: not found\n{built}"), Outcome::Succeeded),
        ("make", &format!("{built}$ ./a\nSegmentation fault\n"), Outcome::Succeeded),
    ] {
        assert_ends(&format!("$ {command}\n{output}$ \n"), "make", outcome);
    }
}

#[test]
fn advice_under_ninja_alone_is_not_for_make() {
    let log = "FAILED: a.o\nc++: fatal error: Killed signal terminated program cc1plus\nninja: build stopped: subcommand failed.\n";
    assert!(explain(log).diagnosis.fix.unwrap().contains("Ninja"));
}

#[test]
fn each_system_has_its_own_evidence_of_success() {
    for (start, end, stage) in [
        ("-- Configuring done\n", "-- Build files have been written to: /b\n", "cmake"),
        ("[ 50%] Linking C executable a\n[ 50%] Built target a\n", "[100%] Built target b\n", "make"),
        (
            "-- Build files have been written to: /b\n[1/2] Building C object a.o\n",
            "[2/2] Linking C executable a\n",
            "ninja",
        ),
        ("The Meson build system\n", "Build targets in project: 1\n", "meson"),
        ("Building wheel for a (setup.py): started\n[1/1] c++ -c a.cc -o a.o\n", "Successfully built a\n", "pip"),
        ("[+] /opt/zlib\n==> Installing a-1.0-abc [2/2]\n", "[+] /opt/a\n", "spack"),
    ] {
        assert_ends(start, stage, Outcome::Unknown);
        assert_ends(&format!("{start}{end}"), stage, Outcome::Succeeded);
    }
    let optional = "running build_ext\na.c:1:1: error: bad\nerror: command 'gcc' failed with exit code 1\n";
    assert_ends(optional, "setuptools", Outcome::Failed);
    assert_ends(&format!("{optional}Successfully installed a-1.0\n"), "pip", Outcome::Succeeded);
    let retried =
        "$ cmake ..\nCMake Error: no\n-- Configuring incomplete\n$ cmake ..\n-- Build files have been written to: /b\n";
    assert_ends(retried, "cmake", Outcome::Succeeded);
}

#[test]
fn each_complaint_has_its_advice() {
    let cmake = |message| {
        format!("CMake Error at CMakeLists.txt:3 (find_package):\n  {message}\n\n-- Configuring incomplete\n")
    };
    let meson = |message| format!("meson.build:2:0: ERROR: {message}\n");
    let setup =
        |message| format!("Traceback (most recent call last):\n  File \"setup.py\", line 7, in <module>\n{message}\n");
    for (log, words) in [
        (cmake("No CMAKE_CUDA_COMPILER could be found."), "CUDACXX"),
        (cmake("No CMAKE_Fortran_COMPILER could be found."), "-DCMAKE_Fortran_COMPILER"),
        (cmake("Could NOT find MPI (missing: MPI_C_FOUND)"), "not find MPI (missing: MPI_C_FOUND)"),
        (
            cmake("Could NOT find CUDA: Found unsuitable version \"11.2\", but required is\n  at least \"12\""),
            "version 11.2 of CUDA",
        ),
        (cmake("Could not find a package configuration file provided by\n  \"Torch\" with any"), "-DTorch_DIR"),
        (cmake("CMake 3.24 or higher is required.  You are running version 3.16.3"), "needs CMake 3.24"),
        (cmake("Compatibility with CMake < 3.5 has been removed from CMake."), "POLICY_VERSION_MINIMUM"),
        (
            cmake("Compiling failed.\n  nvcc fatal : Unsupported gpu architecture 'compute_52'"),
            "out of CMAKE_CUDA_ARCHITECTURES",
        ),
        (meson("Dependency \"ucx\" not found, tried pkgconfig and cmake"), "ucx.pc to PKG_CONFIG_PATH"),
        (meson("Program 'nvcc' not found or not executable"), "program nvcc"),
        (meson("Problem encountered: needs a GPU"), "Meson stopped: Problem encountered: needs a GPU"),
        (
            setup(
                "RuntimeError:\nThe detected CUDA version (11.8) mismatches the version that was used to compile\nPyTorch (12.1).",
            ),
            "toolkit is 11.8, but PyTorch was built with CUDA 12.1",
        ),
        (setup("OSError: CUDA_HOME environment variable is not set."), "set CUDA_HOME"),
        (setup("ModuleNotFoundError: No module named 'torch'"), "--no-build-isolation"),
        (setup("ValueError: odd"), "stopped: ValueError: odd"),
        ("ERROR: Failed building wheel for a\n".into(), "pip with -v"),
    ] {
        assert_says(&log, words);
    }
}

#[test]
fn under_ninja_the_messages_follow_their_target() {
    let log = |message| {
        format!(
            "running build_ext\n[1/3] nvcc -c a.cu -o a.o\nFAILED: a.o\nnvcc -c a.cu -o a.o\n{message}\n[2/3] c++ -c b.cc -o b.o\n\
             FAILED: b.o\nb.cc:1:1: error: later\nninja: build stopped: subcommand failed.\nTraceback (most recent call last):\n\
             RuntimeError: Error compiling objects for extension\n"
        )
    };
    for (message, words) in [
        ("Killed", "MAX_JOBS"),
        ("nvcc error   : 'cicc' died due to signal 9 (Kill signal)", "MAX_JOBS"),
        (
            "nvcc fatal   : Unsupported gpu architecture 'compute_70'",
            "CUDA 13 has dropped it. Take it out of TORCH_CUDA_ARCH_LIST",
        ),
        ("nvcc fatal   : Unsupported gpu architecture 'compute_120'", "needs CUDA 12.8"),
        ("a.cu:1:10: fatal error: Python.h: No such file or directory", "python3-dev"),
    ] {
        assert_says(&log(message), words);
    }
    assert_says("ninja: error: 'a.c', needed by 'a.o', missing and no known rule to make it\n", "does not exist");
}

#[test]
fn spacks_summary_is_unwrapped() {
    let log = "==> Installing demo-2.1-abc\n==> Error: ProcessError: Command exited with status 2:\n    'make' '-j16'\n\n\
               2 errors found in build log:\n     41    cc -c a.c -o a.o\n  >> 42    a.c:1:10: fatal error: nu\n           \
               ma.h: No such file or\n            directory\n  >> 43    make: *** [a.o] Error 1\n";
    assert_says(log, "numa.h is missing at a.c:1. Install libnuma-dev or numactl-devel, or turn on the variant");
    assert_eq!(explain(log).package.unwrap(), "demo");
}

#[test]
fn advice_fits_the_build_system() {
    for message in [
        "a.c:1:10: fatal error: zork.h: No such file or directory",
        "ld: cannot find -lcuda",
        "a.c:1:2: error: x [-Werror=unused-variable]",
        "ld: multiple definition of `n'",
        "mkdir: cannot create directory '/usr/x': Permission denied",
    ] {
        for start in ["$ make\n", "[ 50%] Building C object CMakeFiles/a.dir/a.c.o\n", "running build_ext\n"] {
            let said = diagnosis(&format!("{start}{message}\nmake: *** [x] Error 1\n"));
            assert!(!said.to_lowercase().contains("configure"), "{said}");
        }
    }
}

#[test]
fn advice_fits_what_the_log_shows() {
    let lacks =
        |header| format!("a.c:1:10: fatal error: {header}: No such file or directory\nmake: *** [a.o] Error 1\n");
    let home = format!("$ make MPI=1 MPI_HOME=/usr/include/mpi NCCL_HOME=/opt/nccl\n{}", lacks("mpi.h"));
    assert_says(&home, "Set MPI_HOME to the directory that has include/mpi.h, not to the include directory itself");
    for found in
        ["checking for cuda_runtime.h... yes\nconfig.status: creating Makefile\n", "-- Found CUDAToolkit: /opt/cuda\n"]
    {
        let said = diagnosis(&format!("{found}{}", lacks("cuda_runtime.h")));
        assert!(said.contains("flags lack its include directory") && !said.contains("Install"), "{said}");
    }
}

#[test]
fn a_loaders_error_explains_a_vague_stop() {
    let broken =
        check("if C++ compiler works", "./conftest: error while loading shared libraries: libc++.so.1: cannot open");
    let log = format!(
        "{broken}configure:190: WARNING: Could not find functional C++ compiler\nconfigure:194: error: Cannot continue\n"
    );
    assert_says(&log, "does not find libc++.so.1");
}

#[test]
fn any_report_of_a_bad_end_is_a_failure() {
    let built = "$ make\n  CC       a.o\n  CCLD     a\n";
    for (end, words) in [
        ("Illegal instruction (core dumped)", "signal: Illegal instruction"),
        ("Hangup", "signal: Hangup"),
        ("zsh: killed     make", "memory"),
        ("zsh: segmentation fault  make", "signal: segmentation fault"),
        ("srun: error: Node failure on n1", "cancelled"),
        ("srun: error: n1: task 0: Exited with exit code 2", "status 2"),
        ("Killed\nsrun: error: n1: task 0: Exited with exit code 2", "memory"),
        ("#8 ERROR: process \"/bin/sh -c make\" did not complete successfully: exit code: 137", "memory"),
    ] {
        assert_says(&format!("{built}{end}\n$ \n"), words);
    }
    assert_ends(&format!("{built}the packaging step has failed\n$ \n"), "make", Outcome::Unknown);
    assert_ends(&format!("{built}All done.\n$ \n"), "make", Outcome::Succeeded);
    let without_stderr = "$ make 2>errors\nmake[1]: Entering directory '/b'\nmake[1]: Leaving directory '/b'\n$ \n";
    assert_ends(without_stderr, "make", Outcome::Unknown);
}

#[test]
fn the_success_of_one_stage_is_not_that_of_the_next() {
    let (configured, installed) = ("config.status: creating Makefile\n", "Collecting a\nSuccessfully installed a-1\n");
    for (first, rest, stage, outcome) in [
        (configured, "b.sh: line 4: make: command not found", "make", Outcome::Failed),
        (configured, "b.sh: line 4: 4242 Killed                  make -j", "make", Outcome::Failed),
        (configured, "b.sh: line 4: tree: command not found", "configure", Outcome::Succeeded),
        (installed, "checking for gcc... gcc", "configure", Outcome::Unknown),
        (installed, "[ 10%] Building C object a.o", "make", Outcome::Unknown),
        (installed, "-- Build files have been written to: /b", "cmake", Outcome::Succeeded),
        ("==> Installing zlib-1.3-abc [1/3]\n", "[+] /opt/zlib", "spack", Outcome::Unknown),
        (
            "-- Configuring done\nCMake Error: no source\n",
            "-- Build files have been written to: /b",
            "cmake",
            Outcome::Failed,
        ),
    ] {
        assert_ends(&format!("{first}{rest}\n"), stage, outcome);
    }
}

#[test]
fn an_unknown_error_of_pip_or_meson_is_quoted() {
    for (log, words) in [
        ("$ pip install -r r\nERROR: Could not open requirements file", "pip stopped: Could not open"),
        ("$ pip install a\nerror: externally-managed-environment", "virtual environment"),
        ("running build_ext\nerror: no Rust compiler\nERROR: Failed building wheel for a", "stopped: no Rust compiler"),
        ("running build_ext\n  arch_list[-1] += '+PTX'\nIndexError: list index out of range", "TORCH_CUDA_ARCH_LIST"),
        ("The Meson build system\nERROR: Neither directory contains a build file", "Meson stopped: Neither"),
    ] {
        assert_says(log, words);
    }
    assert_ends("Collecting a\nERROR: pip's resolver is unsure\nSuccessfully installed a-1", "pip", Outcome::Succeeded);
}

#[test]
fn a_tool_that_cannot_run_has_its_advice() {
    for (message, words) in [
        ("nvcc error   : 'cicc' died due to signal 11 (Invalid memory reference)", "compiler crashed"),
        ("ptxas fatal   : Memory allocation failure", "Lower the -j"),
        ("g++: fatal error: cannot execute 'cc1plus': vfork: Cannot allocate memory", "Lower the -j"),
        ("gen: /lib64/libstdc++.so.6: version `GLIBCXX_3.4.29' not found (required by gen)", "lacks GLIBCXX_3.4.29"),
        ("Error: Type mismatch between actual argument at (1) and actual argument at (2)", "-fallow-argument-mismatch"),
    ] {
        assert_says(&format!("{message}\nmake: *** [a.o] Error 1\n"), words);
    }
}
