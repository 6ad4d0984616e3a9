//! Opening UCX's memory domains, to learn its transports and devices.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use bytemuck::Zeroable;

use super::abi::{ASYNC_THREAD_SPINLOCK, ComponentAttr, Handle, SINGLE_THREAD};
use super::library::Library;
use super::resource::{Kind, Resource};
use crate::error::{Context, Result};

/// Everything here lasts until the process ends.
pub struct Domains {
    pub library: Library,
    pub worker: Handle,
    /// Each with the domain that it belongs to.
    pub resources: Vec<(Resource, Handle)>,
    /// Why some domains would not open.
    pub problems: Vec<String>,
}

impl Domains {
    pub fn open(library: Library) -> Result<Self> {
        let mut this = Self { library, worker: null_mut(), resources: Vec::new(), problems: Vec::new() };
        let library = &this.library;
        let (mut context, mut components, mut count) = (null_mut(), null(), 0);
        // SAFETY: the outputs are valid, and UCX returns a list of `count` components.
        let components = unsafe {
            let calls = &library.calls;
            library.check("ucs_async_context_create", (calls.async_create)(ASYNC_THREAD_SPINLOCK, &mut context))?;
            library.check("uct_worker_create", (calls.worker_create)(context, SINGLE_THREAD, &mut this.worker))?;
            library.check("uct_query_components", (calls.components)(&mut components, &mut count))?;
            list(components, count)
        };
        for &component in components {
            match domain_names(library, component) {
                Err(error) => this.problems.push(error.message),
                Ok(names) => {
                    for name in names {
                        let opened = open_domain(library, component, &name);
                        match opened.with_context(|| format!("cannot open the memory domain {}", text(&name))) {
                            Ok(resources) => this.resources.extend(resources),
                            Err(error) => this.problems.push(error.message),
                        }
                    }
                }
            }
        }
        Ok(this)
    }
}

fn domain_names(library: &Library, component: Handle) -> Result<Vec<[u8; 16]>> {
    // SAFETY: the component is UCX's, and the second call has room for as many names as the first counted.
    let query =
        |attr| library.check("uct_component_query", unsafe { (library.calls.component_query)(component, attr) });
    let mut attr = ComponentAttr::zeroed();
    attr.fields = ComponentAttr::DOMAIN_COUNT;
    query(&raw mut attr)?;
    let mut names = vec![[0; 16]; attr.domain_count as usize];
    (attr.fields, attr.domain_names) = (ComponentAttr::DOMAIN_NAMES, names.as_mut_ptr());
    query(&raw mut attr)?;
    Ok(names)
}

fn open_domain(library: &Library, component: Handle, name: &[u8; 16]) -> Result<Vec<(Resource, Handle)>> {
    let calls = &library.calls;
    let (mut config, mut domain, mut found, mut count) = (null_mut(), null_mut(), null(), 0);
    // SAFETY: the name is a C string from UCX, the outputs are valid, and UCX returns a list of `count` resources.
    let found = unsafe {
        library.check("uct_md_config_read", (calls.domain_config)(component, null(), null(), &mut config))?;
        let code = (calls.domain_open)(component, name.as_ptr(), config, &mut domain);
        (calls.config_release)(config);
        library.check("uct_md_open", code)?;
        library.check("uct_md_query_tl_resources", (calls.resources)(domain, &mut found, &mut count))?;
        list(found, count)
    };
    let resources = found.iter().map(|found| {
        let kind = Kind::ALL.get(found.kind as usize).copied().unwrap_or(Kind::Other);
        (Resource { transport: text(&found.transport), device: text(&found.device), kind }, domain)
    });
    Ok(resources.collect())
}

/// # Safety
/// Unless `count` is 0, `first` must point to that many items, which are never released.
unsafe fn list<T>(first: *const T, count: u32) -> &'static [T] {
    // SAFETY: the caller's contract is the same.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count as usize) } }
}

fn text(field: &[u8]) -> String {
    String::from_utf8_lossy(CStr::from_bytes_until_nul(field).map_or(field, CStr::to_bytes)).into_owned()
}
