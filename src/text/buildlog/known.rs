//! Facts about particular packages. They add names, options and fixes to what the log itself shows.

use super::symptom::Kind;

/// An optional dependency that builds on a cluster often have.
pub struct Component {
    /// As a feature, and in `--with-NAME`.
    pub name: &'static str,
    /// For people.
    pub title: &'static str,
    /// Other names in conditionals, summaries and messages, in lower case and without separators.
    pub aliases: &'static [&'static str],
    /// The headers and libraries without which it cannot be used.
    pub parts: &'static [&'static str],
    /// What to install.
    pub source: &'static str,
}

const fn component(
    name: &'static str,
    title: &'static str,
    aliases: &'static [&'static str],
    parts: &'static [&'static str],
    source: &'static str,
) -> Component {
    Component { name, title, aliases, parts, source }
}

#[rustfmt::skip]
pub const COMPONENTS: &[Component] = &[
    component("cuda", "CUDA", &[], &["cuda.h", "cuda_runtime.h", "cuda_runtime_api.h", "cuda", "cudart"], "the CUDA toolkit"),
    component("gdrcopy", "gdrcopy", &[], &["gdrapi.h", "gdrapi"], "NVIDIA's gdrcopy"),
    component("verbs", "verbs", &["ib", "ibverbs"], &["infiniband/verbs.h", "ibverbs"], "libibverbs-dev or rdma-core-devel"),
    component("rdmacm", "rdmacm", &[], &["rdma/rdma_cma.h", "rdmacm"], "librdmacm-dev or rdma-core-devel"),
    component("rocm", "ROCm", &[], &["hsa.h", "hsa_ext_amd.h", "hsa-runtime64"], "ROCm"),
    component("ze", "Level Zero", &["levelzero"], &["level_zero/ze_api.h", "ze_loader"], "oneAPI Level Zero"),
    component("knem", "KNEM", &[], &["knem_io.h"], "KNEM"),
    component("xpmem", "XPMEM", &[], &["xpmem.h", "xpmem"], "XPMEM"),
];

/// Packages whose headers, libraries or programs go by other names, and what to install for them.
const OTHER_NAMES: &[(&[&str], &[&str], &str)] = &[
    (&["nvml"], &["nvml.h"], "the toolkit's NVML package (cuda-nvml-dev or cuda-nvml-devel)"),
    (&["nvml"], &["nvidia-ml"], "the NVIDIA driver, or the toolkit's stub (cuda-nvml-dev or cuda-nvml-devel)"),
    (
        &["cuda"],
        &["crt/host_config.h", "crt/host_defines.h"],
        "cuda-crt (before CUDA 12.2, cuda-nvcc) or the whole toolkit",
    ),
    (&["mpi"], &["mpi.h", "mpi"], "an MPI's development package, such as libopenmpi-dev"),
    (&["nccl"], &["nccl.h", "nccl"], "NCCL's development package (libnccl-dev or libnccl-devel)"),
    (&["cudnn"], &["cudnn.h", "cudnn"], "cuDNN's development package"),
    (&["python"], &["Python.h"], "python3-dev or python3-devel"),
    (&["numa"], &["numa.h", "numaif.h", "numa"], "libnuma-dev or numactl-devel"),
    (&["ucx"], &["ucp/api/ucp.h", "ucp", "uct", "ucs"], "UCX"),
    (&["zlib"], &["zlib.h", "z"], "zlib1g-dev or zlib-devel"),
    (&["openssl"], &["openssl/ssl.h", "ssl", "crypto"], "libssl-dev or openssl-devel"),
    (
        &["curses", "ncurses", "terminal"],
        &["curses.h", "ncurses.h", "tinfo", "ncurses", "termcap"],
        "libncurses-dev or ncurses-devel",
    ),
    (&["yacc", "bison"], &["yacc", "bison", "byacc"], "bison"),
    (&["lex", "flex"], &["lex", "flex"], "flex"),
];

/// A header may be looked for by its whole path.
fn is_among(parts: &[&str], name: &str) -> bool {
    parts.iter().any(|part| name.strip_suffix(part).is_some_and(|rest| rest.is_empty() || rest.ends_with('/')))
}

impl Component {
    pub fn named(name: &str) -> Option<&'static Self> {
        let name = name.to_ascii_lowercase().replace(['_', '-', ' '], "");
        COMPONENTS.iter().find(|component| component.name == name || component.aliases.contains(&&*name))
    }

    /// The component that a header or library belongs to.
    pub fn with_part(name: &str) -> Option<&'static Self> {
        COMPONENTS.iter().find(|component| is_among(component.parts, name))
    }
}

/// Whether the header, library or program `name` belongs to a package that one of `words` names.
pub fn is_part_of(name: &str, words: &[String]) -> bool {
    let mentioned = |names: &[&str]| words.iter().any(|word| names.contains(&&**word));
    Component::with_part(name).is_some_and(|component| mentioned(&[component.name]) || mentioned(component.aliases))
        || OTHER_NAMES.iter().any(|(names, parts, _)| is_among(parts, name) && mentioned(names))
}

/// The short name of the package that a header or library belongs to, as in `--with-NAME` or `NAME_HOME`.
pub fn owner_of(name: &str) -> Option<&'static str> {
    let other = || OTHER_NAMES.iter().find(|(_, parts, _)| is_among(parts, name)).map(|(names, ..)| names[0]);
    Component::with_part(name).map(|component| component.name).or_else(other)
}

/// What to install to get a header or library.
pub fn source_of(name: &str) -> Option<&'static str> {
    let other = || OTHER_NAMES.iter().find(|(_, parts, _)| is_among(parts, name)).map(|&(.., source)| source);
    Component::with_part(name).map(|component| component.source).or_else(other)
}

/// A package whose own output or faults are known.
struct Package {
    name: &'static str,
    /// What only its build prints.
    signs: &'static [&'static str],
    faults: &'static [Fault],
}

/// A failure that a package's own code or build explains.
pub struct Fault {
    kind: Kind,
    /// The symbol or the library.
    name: &'static str,
    /// The release that mends it, if it shows only in a build of the package itself.
    mended_in: Option<&'static str>,
    pub cause: &'static str,
    pub fix: &'static str,
}

const PACKAGES: &[Package] = &[
    Package {
        name: "ucx",
        signs: &[
            "libucm_la-",
            "libucs_la-",
            "libuct_la-",
            "libucp_la-",
            "libuct_ib_la-",
            "libuct_cuda_",
            "UCX build configuration",
            "Memory allocator is ptmalloc",
        ],
        faults: &[
            Fault {
                kind: Kind::MissingLibrary,
                name: "cuda",
                mended_in: Some("1.7.0"),
                cause: "This UCX does not search lib64/stubs; it does only from 1.7.0.",
                fix: "UCX 1.7.0 or later needs neither.",
            },
            Fault {
                kind: Kind::UndefinedSymbol,
                name: "mlx5dv_init_obj",
                mended_in: None,
                cause: "mlx5dv.h was used though the check for its library, libmlx5, failed, as happens with MLNX_OFED 4.1.",
                fix: "Use UCX 1.4.0 or later, which has the fix (1.3.x is unaffected), or update MLNX_OFED. Any other \
                      program needs -lmlx5.",
            },
            Fault {
                kind: Kind::UndefinedSymbol,
                name: "ucm_global_opts",
                mended_in: None,
                cause: "the program is not linked with UCX's libucm.",
                fix: "Add -lucm to the link line, after -luct and -lucs.",
            },
        ],
    },
    Package { name: "nccl-tests", signs: &["/nccl-tests/src'"], faults: &[] },
];

/// The package that a line of output gives away.
pub fn package_that_prints(text: &str) -> Option<&'static str> {
    PACKAGES.iter().find(|package| package.signs.iter().any(|sign| text.contains(sign))).map(|package| package.name)
}

/// The known fault behind a symptom, in a build of `built`: a package's name and version.
pub fn fault(kind: Kind, name: &str, built: Option<(&str, &str)>) -> Option<&'static Fault> {
    let release = |version: &str| version.split('.').map(|number| number.parse().unwrap_or(0)).collect::<Vec<u32>>();
    PACKAGES.iter().find_map(|package| {
        let is_before = |mended| {
            built.is_some_and(|(name, version)| {
                name.eq_ignore_ascii_case(package.name) && release(version) < release(mended)
            })
        };
        package
            .faults
            .iter()
            .find(|fault| (fault.kind, fault.name) == (kind, name) && fault.mended_in.is_none_or(is_before))
    })
}

/// Why nvcc may not know an architecture such as `compute_70`.
pub enum Architecture {
    /// The major release of CUDA that dropped it.
    DroppedBy(u8),
    /// The release of CUDA that brought it.
    CameWith(&'static str),
}

pub fn architecture(name: &str) -> Option<Architecture> {
    use Architecture::*;
    Some(match name.split_once('_')?.1 {
        "20" | "21" => DroppedBy(9),
        "30" | "32" => DroppedBy(11),
        "35" | "37" => DroppedBy(12),
        "50" | "52" | "53" | "60" | "61" | "62" | "70" | "72" => DroppedBy(13),
        "75" => CameWith("10.0"),
        "80" => CameWith("11.0"),
        "86" => CameWith("11.1"),
        "87" => CameWith("11.4"),
        "89" | "90" => CameWith("11.8"),
        "90a" => CameWith("12.0"),
        "100" | "100a" | "120" | "120a" => CameWith("12.8"),
        "100f" | "103" | "103a" | "120f" | "121" | "121a" => CameWith("12.9"),
        "110" | "110a" => CameWith("13.0"),
        _ => return None,
    })
}

/// The library that defines a symbol.
pub fn library_of(symbol: &str) -> Option<&'static str> {
    #[rustfmt::skip]
    const PREFIXES: &[(&str, &str)] = &[
        ("pthread_", "pthread"), ("ibv_", "ibverbs"), ("mlx5dv_", "mlx5"), ("rdma_", "rdmacm"), ("numa_", "numa"),
        ("cuda", "cudart"), ("__cuda", "cudart"), ("cublas", "cublas"), ("nvml", "nvidia-ml"), ("nccl", "nccl"),
        ("gdr_", "gdrapi"), ("ucm_", "ucm"), ("ucs_", "ucs"), ("uct_", "uct"), ("ucp_", "ucp"), ("MPI_", "mpi"),
        ("hwloc_", "hwloc"), ("GOMP_", "gomp"), ("omp_", "gomp"), ("__atomic_", "atomic"), ("std::", "stdc++"),
        ("__gxx_", "stdc++"), ("_gfortran_", "gfortran"), ("inflate", "z"), ("deflate", "z"),
    ];
    const NAMES: &[(&str, &str)] = &[
        ("sin cos tan exp log log2 log10 pow sqrt floor ceil round fmod atan2", "m"),
        ("dlopen dlsym dlclose dlerror dladdr", "dl"),
        ("shm_open shm_unlink clock_gettime timer_create", "rt"),
    ];
    let driver_call = symbol.strip_prefix("cu").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    let by_prefix = PREFIXES.iter().find(|(prefix, _)| symbol.starts_with(prefix));
    let by_name = || NAMES.iter().find(|(names, _)| names.split(' ').any(|name| name == symbol));
    by_prefix.or_else(by_name).map(|&(_, library)| library).or(driver_call.then_some("cuda"))
}

/// The release of gcc that brought a warning which older code often trips.
pub fn first_gcc_to_warn(warning: &str) -> Option<u8> {
    Some(match warning {
        "misleading-indentation" => 6,
        "format-truncation" | "format-overflow" | "stringop-overflow" | "implicit-fallthrough" => 7,
        "stringop-truncation" | "cast-function-type" | "class-memaccess" => 8,
        "address-of-packed-member" | "deprecated-copy" => 9,
        "zero-length-bounds" => 10,
        "array-parameter" | "stringop-overread" | "mismatched-new-delete" => 11,
        "use-after-free" | "dangling-pointer" => 12,
        "enum-int-mismatch" => 13,
        "calloc-transposed-args" => 14,
        _ => return None,
    })
}

/// The option that `typed` was probably meant to be, with its value.
pub fn option_meant(typed: &str) -> Option<String> {
    const STANDARD: &str = "prefix exec-prefix bindir libdir includedir sysconfdir build host target help version \
        enable-shared enable-static enable-silent-rules enable-debug enable-mt enable-optimizations enable-numa \
        enable-cma enable-devel-headers enable-logging enable-assertions enable-params-check with-pic with-java \
        with-go with-mpi with-ucx with-hwloc with-pmix with-slurm";
    let (name, value) = typed.split_at(typed.find('=').unwrap_or(typed.len()));
    let name = name.trim_start_matches(['-', '–', '—']).replace('_', "-");
    let positive = STANDARD.split(' ').map(str::to_owned).chain(COMPONENTS.iter().map(|c| format!("with-{}", c.name)));
    let options =
        positive.flat_map(|option| [option.replace("with-", "without-").replace("enable-", "disable-"), option]);
    let (distance, nearest) = options.map(|option| (strsim::damerau_levenshtein(&option, &name), option)).min()?;
    // Two edits turn one short name into another.
    let near = distance <= if nearest.rsplit('-').next().is_some_and(|word| word.len() > 5) { 2 } else { 1 };
    Some(format!("--{}{value}", if near { nearest } else { name })).filter(|meant| meant != typed)
}
