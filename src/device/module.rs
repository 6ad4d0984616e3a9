//! Embedded PTX, which the driver compiles when a kernel of it is first asked for.

use std::collections::HashMap;
use std::ffi::CString;
use std::sync::Arc;

use cudarc::driver::sys::CUmodule;

use super::{Gpu, cuda};
use crate::error::{Context, Result};

/// One `.cu` file, as built by build_ptx.py.
pub struct Module {
    pub name: &'static str,
    /// The PTX for each compute capability, in rising order.
    pub builds: &'static [(u32, &'static str)],
}

/// Embeds `DIRECTORY_FILE`: `module!("radix_sort")`, or `module!("radix_sort", 90)` if the
/// source has the line `// also: compute_90`. `module!("cores_hopper", only 90)` goes with
/// `// only: compute_90a`, and loads on that capability alone.
macro_rules! module {
    ($name:literal, only $capability:literal) => {
        $crate::device::module!(@builds $name, "a.ptx", $capability)
    };
    ($name:literal $(, $also:literal)*) => {
        $crate::device::module!(@builds $name, ".ptx", 70 $(, $also)*)
    };
    (@builds $name:literal, $ending:literal, $($capability:literal),+) => {
        $crate::device::Module {
            name: $name,
            builds: &[$((
                $capability,
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/device/ptx/", $name, ".", $capability, $ending)),
            )),+],
        }
    };
}
pub(crate) use module;

#[derive(Clone)]
pub(super) struct Loaded {
    pub raw: CUmodule,
    /// The compute capability that it was built for.
    pub capability: u32,
    pub parameters: Arc<Parameters>,
}

/// The sizes of the parameters of each kernel, by its name.
type Parameters = HashMap<&'static str, Arc<[usize]>>;

// SAFETY: a module may be used from any thread that has bound its context.
unsafe impl Send for Loaded {}

impl Gpu {
    pub(super) fn load(&self, module: &Module) -> Result<Loaded> {
        let mut modules = self.modules.lock().expect("a panic ends the process");
        self.bind()?;
        if let Some(loaded) = modules.get(module.name) {
            return Ok(loaded.clone());
        }
        let fitting = module.builds.iter().rfind(|build| build.0 <= self.info.compute_capability);
        let &(capability, ptx) = fitting.expect("older GPUs are refused when opened");
        let parameters = Arc::new(parameters_in(ptx));
        let (ptx, mut raw) = (CString::new(ptx)?, std::ptr::null_mut());
        // SAFETY: the PTX ends in a NUL, and `raw` outlives the call.
        let compiled = unsafe { cuda!(cuModuleLoadData(&mut raw, ptx.as_ptr().cast())) };
        compiled.with_context(|| format!("cannot load the kernels of {}", module.name))?;
        Ok(modules.entry(module.name).or_insert(Loaded { raw, capability, parameters }).clone())
    }
}

fn parameters_in(ptx: &'static str) -> Parameters {
    let kernel = |text: &'static str| {
        let (name, rest) = text.split_once('(')?;
        let declarations = rest.split_once(')')?.0.split(".param ").skip(1);
        Some((name, declarations.map(parameter_size).collect::<Option<_>>()?))
    };
    ptx.split(".entry ").skip(1).map(|text| kernel(text).expect("NVRTC wrote this PTX")).collect()
}

/// Of a declaration like `.u32 name,` or `.align 8 .b8 name[40],`.
fn parameter_size(declaration: &str) -> Option<usize> {
    if let Some((_, length)) = declaration.split_once('[') {
        return length.split_once(']')?.0.parse().ok();
    }
    let bits: usize =
        declaration.split_whitespace().next()?.trim_start_matches(['.', 'b', 'f', 's', 'u']).parse().ok()?;
    Some(bits / 8)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    #[test]
    fn parameters_are_read_from_the_ptx() {
        let found = super::parameters_in(
            ".visible .entry none()\n{ ret; }\n.visible .entry some(\n.param .u64 some_param_0,\n\
             .param .align 8 .b8 some_param_1[40],\n.param .f32 some_param_2\n)\n{ ld.param.u64 %rd1, [some_param_0]; }",
        );
        assert_eq!((&*found["none"], &*found["some"]), (&[][..], &[8, 40, 4][..]));
    }

    #[test]
    fn ptx_is_current() {
        let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let mut built = Vec::new();
        for entry in fs::read_dir(src.join("device/ptx")).unwrap() {
            let ptx = fs::read_to_string(entry.unwrap().path()).unwrap();
            for line in ptx.lines().filter_map(|line| line.strip_prefix("// source: ")) {
                let (name, checksum) = line.split_once(' ').unwrap();
                let now = format!("{:08x}", crc32fast::hash(&fs::read(src.join(name)).unwrap()));
                assert_eq!(now, checksum, "{name} has changed: run `python3 src/device/build_ptx.py`");
                built.push(src.join(name));
            }
        }
        for entry in walkdir::WalkDir::new(&src) {
            let path = entry.unwrap().into_path();
            let kernels = path.extension().is_some_and(|extension| extension == "cu");
            assert!(!kernels || built.contains(&path), "{} has no PTX", path.display());
        }
    }
}
