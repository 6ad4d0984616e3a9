//! The parts of `uct/api/uct.h` that are used. They are the same from UCX 1.12 to 1.22.
//!
//! Each structure that UCX fills ends in spare room, in case a later version has more to say.

use std::ffi::{c_char, c_int, c_uint, c_void};

use bytemuck::Zeroable;

pub type Handle = *mut c_void;

/// `ucs_status_t` is a packed enum: the upper bytes of the register are undefined.
pub type Code = i8;
pub const OK: Code = 0;
pub const IN_PROGRESS: Code = 1;
pub const NO_RESOURCE: Code = -2;

pub const ASYNC_THREAD_SPINLOCK: c_int = 1;
pub const SINGLE_THREAD: c_int = 0;
pub const PROGRESS_SEND_AND_RECEIVE: c_uint = 0b11;
pub const CALLBACK_FAST: c_uint = 1;
pub const DOMAIN_REGISTERS: u64 = 1 << 1;
pub const ACCESS_RMA: c_uint = 0x360;

/// The flag of `short` for each operation. Those of `bcopy` and `zcopy` follow it.
pub const AM_FLAGS: u32 = 0;
pub const PUT_FLAGS: u32 = 4;
pub const GET_FLAGS: u32 = 8;
pub const CONNECTS_TO_IFACE: u64 = 1 << 40;
pub const CONNECTS_TO_EP: u64 = 1 << 41;

type Spare = [u64; 256];

#[repr(C)]
#[derive(Zeroable)]
pub struct ComponentAttr {
    pub fields: u64,
    name: [u8; 16],
    pub domain_count: c_uint,
    pub domain_names: *mut [u8; 16],
    spare: Spare,
}

impl ComponentAttr {
    pub const DOMAIN_COUNT: u64 = 1 << 1;
    pub const DOMAIN_NAMES: u64 = 1 << 2;
}

#[repr(C)]
#[derive(Zeroable)]
pub struct DomainAttr {
    largest: [u64; 2],
    pub flags: u64,
    spare: Spare,
}

#[repr(C)]
pub struct ResourceDesc {
    pub transport: [u8; 10],
    pub device: [u8; 32],
    pub kind: c_int,
    system_device: u8,
}

/// What `put`, `get` and `am` begin with.
#[repr(C)]
#[derive(Zeroable)]
pub struct Caps {
    pub max_short: usize,
    pub max_bcopy: usize,
    pub min_zcopy: usize,
    pub max_zcopy: usize,
    others: [usize; 3],
}

#[repr(C)]
#[derive(Zeroable)]
pub struct IfaceAttr {
    pub put: Caps,
    pub get: Caps,
    pub am: Caps,
    tags_and_atomics: [u64; 16],
    pub flags: u64,
    event_flags: u64,
    pub device_address_bytes: usize,
    pub iface_address_bytes: usize,
    pub ep_address_bytes: usize,
    spare: Spare,
}

pub type Callback = unsafe extern "C" fn(Handle) -> c_uint;
pub type OnMessage = unsafe extern "C" fn(Handle, *const u8, usize, c_uint) -> Code;
pub type OnFailure = unsafe extern "C" fn(Handle, Handle, Code) -> Code;
pub type Pack = unsafe extern "C" fn(*mut u8, *const Iov) -> usize;

#[repr(C)]
#[derive(Zeroable)]
pub struct IfaceParams {
    pub fields: u64,
    cpus: [u64; 16],
    pub open_mode: u64,
    pub transport: *const c_char,
    pub device: *const c_char,
    sockaddr_statistics_and_headroom: [usize; 5],
    pub failure_argument: Handle,
    pub on_failure: Option<OnFailure>,
    spare: Spare,
}

impl IfaceParams {
    /// The CPU mask, open mode, device, statistics, headroom, and the error handler with its argument and flags.
    pub const FIELDS: u64 = 0b1_1111_0111;
    pub const OPEN_DEVICE: u64 = 1;
}

#[repr(C)]
#[derive(Zeroable)]
pub struct EpParams {
    pub fields: u64,
    pub iface: *const Ops,
    user_data: Handle,
    pub device_address: *const u8,
    pub iface_address: *const u8,
    spare: Spare,
}

impl EpParams {
    pub const IFACE: u64 = 1;
    pub const ADDRESSES: u64 = 0b1100;
}

#[repr(C)]
pub struct Iov {
    pub bytes: *const u8,
    pub length: usize,
    pub registration: Handle,
    pub stride: usize,
    pub count: c_uint,
}

/// What an interface begins with. The header calls these through inline functions, so they have no symbols.
#[repr(C)]
pub struct Ops {
    put_and_get: [usize; 6],
    pub am_short: unsafe extern "C" fn(Handle, u8, u64, *const u8, c_uint) -> Code,
    am_short_iov: usize,
    pub am_bcopy: unsafe extern "C" fn(Handle, u8, Pack, *const Iov, c_uint) -> isize,
    pub am_zcopy: unsafe extern "C" fn(Handle, u8, *const u8, c_uint, *const Iov, usize, c_uint, Handle) -> Code,
    atomics_tags_and_endpoints: [usize; 28],
    pub flush: unsafe extern "C" fn(*const Ops, c_uint, Handle) -> Code,
    fence: usize,
    pub enable_progress: unsafe extern "C" fn(*const Ops, c_uint),
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::mem::offset_of;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    #[ignore = "needs UCX's headers and a C compiler"]
    fn layouts_and_constants_are_those_of_the_header() {
        let offsets = [
            ("uct_component_attr_t, md_resource_count", offset_of!(ComponentAttr, domain_count)),
            ("uct_component_attr_t, md_resources", offset_of!(ComponentAttr, domain_names)),
            ("uct_md_attr_t, cap.flags", offset_of!(DomainAttr, flags)),
            ("uct_tl_resource_desc_t, dev_type", offset_of!(ResourceDesc, kind)),
            ("uct_iface_attr_t, cap.am.max_zcopy", offset_of!(IfaceAttr, am.max_zcopy)),
            ("uct_iface_attr_t, cap.flags", offset_of!(IfaceAttr, flags)),
            ("uct_iface_attr_t, ep_addr_len", offset_of!(IfaceAttr, ep_address_bytes)),
            ("uct_iface_params_t, mode.device.dev_name", offset_of!(IfaceParams, device)),
            ("uct_iface_params_t, err_handler", offset_of!(IfaceParams, on_failure)),
            ("uct_ep_params_t, iface_addr", offset_of!(EpParams, iface_address)),
            ("uct_iov_t, count", offset_of!(Iov, count)),
            ("uct_iface_ops_t, ep_am_short", offset_of!(Ops, am_short)),
            ("uct_iface_ops_t, ep_am_zcopy", offset_of!(Ops, am_zcopy)),
            ("uct_iface_ops_t, iface_flush", offset_of!(Ops, flush)),
            ("uct_iface_ops_t, iface_progress_enable", offset_of!(Ops, enable_progress)),
        ];
        let values = [
            ("sizeof(ucs_status_t)", size_of::<Code>() as u64),
            ("sizeof(uct_tl_resource_desc_t)", size_of::<ResourceDesc>() as u64),
            ("UCT_MD_FLAG_REG", DOMAIN_REGISTERS),
            ("UCT_MD_MEM_ACCESS_RMA", ACCESS_RMA.into()),
            ("UCT_IFACE_FLAG_GET_ZCOPY", 1 << (GET_FLAGS + 2)),
            ("UCT_IFACE_FLAG_CONNECT_TO_EP", CONNECTS_TO_EP),
        ];
        let claims = offsets.iter().map(|(field, offset)| format!("offsetof({field}) == {offset}"));
        let claims = claims.chain(values.iter().map(|(name, value)| format!("{name} == {value}")));
        let source: Vec<_> = claims.map(|claim| format!("_Static_assert({claim}, \"{claim}\");")).collect();
        let flags = ["-fsyntax-only", "-include", "uct/api/uct.h", "-xc", "-"];
        let mut compiler = Command::new("cc").args(flags).stdin(Stdio::piped()).spawn().unwrap();
        compiler.stdin.take().unwrap().write_all(source.join("\n").as_bytes()).unwrap();
        assert!(compiler.wait().unwrap().success());
    }
}
