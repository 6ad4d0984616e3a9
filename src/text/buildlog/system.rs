//! The build systems, and how each is given a flag or told where a dependency is.

/// From the innermost to the outermost: advice is for the one that the user ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum System {
    #[default]
    Make,
    Autotools,
    CMake,
    Meson,
    Pip,
    Spack,
}

impl System {
    pub fn name(self) -> &'static str {
        match self {
            Self::Make => "make",
            Self::Autotools => "configure",
            Self::CMake => "cmake",
            Self::Meson => "meson",
            Self::Pip => "pip",
            Self::Spack => "spack",
        }
    }

    /// How to add `flags` to a variable such as CFLAGS, LDFLAGS or LIBS, as the start or the end of a sentence.
    pub fn pass(self, variable: &str, flags: &str) -> String {
        let links = ["LDFLAGS", "LIBS"].contains(&variable);
        let (of_cmake, of_meson) = match variable {
            "CXXFLAGS" => ("CXX", "cpp"),
            "FFLAGS" => ("Fortran", "fortran"),
            _ => ("C", "c"),
        };
        let flags = if flags.contains(' ') { format!("\"{flags}\"") } else { flags.to_owned() };
        match self {
            Self::Autotools => format!("configure with {variable}={flags}"),
            Self::Make => {
                format!("add {flags} to the Makefile's {}", if variable == "LIBS" { "link line" } else { variable })
            }
            Self::CMake if links => format!("add {flags} to CMAKE_EXE_LINKER_FLAGS and CMAKE_SHARED_LINKER_FLAGS"),
            Self::CMake => format!("run cmake with -DCMAKE_{of_cmake}_FLAGS={flags}"),
            Self::Meson => format!("run meson configure -D{of_meson}_{}args={flags}", if links { "link_" } else { "" }),
            Self::Pip => format!("set {}={flags} in the environment", if links { "LDFLAGS" } else { variable }),
            Self::Spack => format!("add {}={flags} to the spec", variable.to_lowercase().replace("libs", "ldlibs")),
        }
    }

    /// How to have the directory of a header, or else of a library, searched.
    pub fn search(self, for_header: bool) -> String {
        match (self, for_header) {
            (Self::Autotools, true) => "configure with CPPFLAGS=-IDIR for the directory that has it".into(),
            (Self::Autotools, false) => "configure with LDFLAGS=-LDIR for the directory that has it".into(),
            (Self::Spack, _) => "turn on the variant that depends on it (spack info lists them)".into(),
            (_, true) => "add the directory that has it to CPATH".into(),
            (_, false) => "add the directory that has it to LIBRARY_PATH".into(),
        }
    }

    pub fn fewer_jobs(self) -> &'static str {
        match self {
            // A log of Ninja's that does not show what wrote its rules counts as make's.
            Self::Make => "Lower the -j of make or Ninja",
            Self::Autotools => "Lower make's -j",
            Self::CMake => "Build with a lower -j (cmake --build DIR -j 2)",
            Self::Meson => "Build with a lower -j (meson compile -j 2)",
            Self::Pip => "Set MAX_JOBS to a small number, such as 2",
            Self::Spack => "Give spack install a lower -j",
        }
    }

    /// The option that says where to install.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Make => "give make a PREFIX",
            Self::Autotools => "configure with a --prefix",
            Self::CMake => "give cmake a CMAKE_INSTALL_PREFIX",
            Self::Meson => "give meson setup a --prefix",
            Self::Pip => "use a virtual environment",
            Self::Spack => "use an install tree",
        }
    }

    /// Where the GPU architectures to build for are chosen.
    pub fn architectures(self) -> &'static str {
        match self {
            Self::Make => "the Makefile's -gencode flags (often NVCC_GENCODE)",
            Self::Autotools => "the -gencode flags that configure is given (often --with-nvcc-gencode)",
            Self::CMake => "CMAKE_CUDA_ARCHITECTURES",
            Self::Meson => "cuda_args",
            Self::Pip => "TORCH_CUDA_ARCH_LIST, or the flags in setup.py",
            Self::Spack => "the spec's cuda_arch",
        }
    }

    /// How to get the whole of a failed command's output.
    pub fn verbosely(self) -> &'static str {
        match self {
            Self::Make | Self::Autotools => "Run LC_ALL=C make V=1 without -j",
            Self::CMake => "Run cmake --build DIR -v -j 1",
            Self::Meson => "Run meson compile -v -j 1",
            Self::Pip => "Run pip with -v and MAX_JOBS=1",
            Self::Spack => "Give the spack-build-out.txt that Spack names",
        }
    }
}

/// `text` as the start of a sentence.
pub fn capitalized(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().map(|first| first.to_uppercase().chain(characters).collect()).unwrap_or_default()
}
