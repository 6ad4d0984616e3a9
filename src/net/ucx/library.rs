//! Finding and loading UCX.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::abi::{
    Callback, Code, ComponentAttr, DomainAttr, EpParams, Handle, IfaceAttr, IfaceParams, OK, OnMessage, Ops,
    ResourceDesc,
};
use crate::error::{Result, bail};
use crate::process::library::{
    Loaded, calls, candidates, file_of, first_that_loads, folders_beside, library_path, program_on_path,
};

/// Only this one knows the version, and it loads the others of its installation.
const UCP: &str = "libucp.so.0";

/// Which library was loaded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    pub path: String,
    /// Such as `1.13.1`.
    pub version: String,
}

calls! {
    version = "ucp_get_version_string"() -> *const c_char;
    status_text = "ucs_status_string"(Code) -> *const c_char;
    async_create = "ucs_async_context_create"(c_int, *mut Handle) -> Code;
    queue_init = "ucs_callbackq_init"(Handle) -> Code;
    queue_add = "ucs_callbackq_add"(Handle, Callback, Handle, c_uint) -> c_int;
    worker_create = "uct_worker_create"(Handle, c_int, *mut Handle) -> Code;
    components = "uct_query_components"(*mut *const Handle, *mut c_uint) -> Code;
    component_query = "uct_component_query"(Handle, *mut ComponentAttr) -> Code;
    domain_config = "uct_md_config_read"(Handle, *const c_char, *const c_char, *mut Handle) -> Code;
    domain_open = "uct_md_open"(Handle, *const u8, Handle, *mut Handle) -> Code;
    domain_query = "uct_md_query"(Handle, *mut DomainAttr) -> Code;
    resources = "uct_md_query_tl_resources"(Handle, *mut *const ResourceDesc, *mut c_uint) -> Code;
    register = "uct_md_mem_reg"(Handle, *mut u8, usize, c_uint, *mut Handle) -> Code;
    iface_config = "uct_md_iface_config_read"(Handle, *const c_char, *const c_char, *const c_char, *mut Handle) -> Code;
    config_release = "uct_config_release"(Handle);
    iface_open = "uct_iface_open"(Handle, Handle, *const IfaceParams, Handle, *mut *const Ops) -> Code;
    iface_close = "uct_iface_close"(*const Ops);
    iface_query = "uct_iface_query"(*const Ops, *mut IfaceAttr) -> Code;
    device_address = "uct_iface_get_device_address"(*const Ops, *mut u8) -> Code;
    iface_address = "uct_iface_get_address"(*const Ops, *mut u8) -> Code;
    is_reachable = "uct_iface_is_reachable"(*const Ops, *const u8, *const u8) -> c_int;
    set_handler = "uct_iface_set_am_handler"(*const Ops, u8, OnMessage, Handle, u32) -> Code;
    ep_create = "uct_ep_create"(*const EpParams, *mut Handle) -> Code;
    ep_destroy = "uct_ep_destroy"(Handle);
    ep_address = "uct_ep_get_address"(Handle, *mut u8) -> Code;
    ep_connect = "uct_ep_connect_to_ep"(Handle, *const u8, *const u8) -> Code;
}

pub(super) struct Library {
    pub identity: Identity,
    pub calls: Calls,
}

impl Library {
    /// Loads `path`, which may be a library or its folder, or else the UCX that `ucx_info` would use.
    pub fn find(path: Option<&Path>) -> Result<Self> {
        let paths = match path {
            Some(path) => vec![main_library(path)],
            None => candidates(&[library_path(), folders_beside(program_on_path("ucx_info"))], &[UCP]),
        };
        first_that_loads("UCX", &paths, Self::load)
            .map_err(|error| error.hint(format!("load your site's UCX module, or name its {UCP} with --ucx-lib")))
    }

    fn load(path: &Path) -> Result<Self> {
        let calls = Calls::bind(&Loaded::open(path)?)?;
        // SAFETY: the version is a static C string.
        let version = unsafe { CStr::from_ptr((calls.version)()) }.to_string_lossy().into_owned();
        let path = file_of(calls.version as *const c_void).unwrap_or_else(|| path.display().to_string());
        Ok(Self { identity: Identity { path, version }, calls })
    }

    pub fn check(&self, call: &str, code: Code) -> Result<()> {
        if code != OK {
            // SAFETY: every code has a C string.
            bail!("{call}: {}", unsafe { CStr::from_ptr((self.calls.status_text)(code)) }.to_string_lossy());
        }
        Ok(())
    }
}

fn main_library(path: &Path) -> PathBuf {
    if path.is_dir() {
        let inside = ["lib", "lib64"].map(|folder| path.join(folder).join(UCP));
        inside.into_iter().find(|file| file.is_file()).unwrap_or_else(|| path.join(UCP))
    } else if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"libuct.so")) {
        path.with_file_name(UCP)
    } else {
        path.to_owned()
    }
}
