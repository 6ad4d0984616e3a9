//! A UCT interface with its one endpoint: connecting, sending and receiving active messages.

use std::cell::{Cell, RefCell};
use std::ffi::{CString, c_uint};
use std::ptr::{null, null_mut};
use std::sync::atomic::AtomicI8;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Zeroable;
use memmap2::{MmapOptions, MmapRaw};
use serde::{Deserialize, Serialize};

use super::abi::{
    ACCESS_RMA, Code, DOMAIN_REGISTERS, DomainAttr, EpParams, Handle, IN_PROGRESS, IfaceAttr, IfaceParams, Iov,
    NO_RESOURCE, OK, OnMessage, Ops, PROGRESS_SEND_AND_RECEIVE,
};
use super::domains::Domains;
use super::library::Library;
use super::progress::Progress;
use super::resource::{Abilities, Connection, HEADER, Kind, Mode, Resource};
use crate::error::{Cause, Error, Result, bail};
use crate::ulimit::Ulimit;

/// What the receiver does with a message. The discriminant is its active-message id.
#[derive(Clone, Copy)]
pub enum Handler {
    /// Reads none of it, as in `ucx_perftest`.
    Count,
    Keep,
    /// Counts it, and compares it with what the inbox expects.
    Verify,
}

/// What the other end needs to reach this one.
#[derive(Clone, Serialize, Deserialize)]
pub struct Address {
    device: Vec<u8>,
    iface: Vec<u8>,
    ep: Vec<u8>,
}

/// More room than any address needs, so that UCX never reads past a garbled one.
const ADDRESS_ROOM: usize = 4096;

/// What UCX's callbacks write. They run only inside our calls of UCX, but for `failure`.
#[derive(Default)]
pub struct Inbox {
    /// Of the messages that were counted.
    pub messages: Cell<u64>,
    pub bytes: Cell<u64>,
    pub kept: RefCell<Vec<Vec<u8>>>,
    pub expected: RefCell<Vec<u8>>,
    /// The offset in its message of the first byte that was not as expected.
    pub wrong: Cell<Option<usize>>,
    failure: AtomicI8,
}

pub struct Port<'a> {
    library: &'a Library,
    domain: Handle,
    iface: *const Ops,
    /// Null until there is one.
    ep: Handle,
    attr: Box<IfaceAttr>,
    pub abilities: Abilities,
    pub progress: Progress,
    pub inbox: Box<Inbox>,
    /// What messages are sent from, and its registration.
    buffer: Option<(MmapRaw, Handle)>,
}

/// The start of a port's buffer, known to fit a mode of its connected endpoint.
pub struct Message(Mode, Iov);

impl<'a> Port<'a> {
    pub fn open(domains: &'a Domains, resource: &Resource) -> Result<Self> {
        let Some(&(_, domain)) = domains.resources.iter().find(|(known, _)| known == resource) else {
            bail!("UCX does not list it");
        };
        let (library, calls) = (&domains.library, &domains.library.calls);
        let (transport, device) = (CString::new(&*resource.transport)?, CString::new(&*resource.device)?);
        let (inbox, progress) = (Box::<Inbox>::default(), Progress::of(domains.worker, library)?);
        let mut params = IfaceParams::zeroed();
        (params.fields, params.open_mode) = (IfaceParams::FIELDS, IfaceParams::OPEN_DEVICE);
        (params.transport, params.device) = (transport.as_ptr(), device.as_ptr());
        params.on_failure = Some(note_failure);
        params.failure_argument = handle_of(&inbox);
        let (mut config, mut iface, mut attr) = (null_mut(), null(), Box::new(IfaceAttr::zeroed()));
        // SAFETY: the handles are UCX's, the outputs are valid, and the inbox outlives the interface.
        unsafe {
            let code = (calls.iface_config)(domain, transport.as_ptr(), null(), null(), &mut config);
            library.check("uct_md_iface_config_read", code)?;
            let code = (calls.iface_open)(domain, domains.worker, &params, config, &mut iface);
            (calls.config_release)(config);
            library.check("uct_iface_open", code).map_err(|error| with_file_limit(error, resource))?;
            library.check("uct_iface_query", (calls.iface_query)(iface, &mut *attr))?;
        }
        let abilities = Abilities::new(&attr);
        Ok(Self { library, domain, iface, ep: null_mut(), abilities, progress, attr, inbox, buffer: None })
    }

    /// Gets ready to receive, and to be connected in the way given.
    pub fn offer(&mut self, connection: Connection) -> Result<Address> {
        if self.buffer.is_some()
            || !self.abilities.has_active_messages()
            || !self.abilities.connections.contains(&connection)
        {
            bail!("this interface cannot take a connection to {connection} for active messages");
        }
        self.buffer = Some(self.make_buffer()?);
        let (library, calls, attr) = (self.library, &self.library.calls, &self.attr);
        let fetch = |call: &str, bytes: usize, get: &dyn Fn(*mut u8) -> Code| {
            let mut address = vec![0; bytes];
            library.check(call, if bytes == 0 { OK } else { get(address.as_mut_ptr()) }).map(|()| address)
        };
        // SAFETY: the interface is open, the inbox outlives it, and each address has the room that it asked for.
        unsafe {
            for (id, handler) in
                [(Handler::Count, count as OnMessage), (Handler::Keep, keep), (Handler::Verify, verify)]
            {
                let code = (calls.set_handler)(self.iface, id as u8, handler, handle_of(&self.inbox), 0);
                library.check("uct_iface_set_am_handler", code)?;
            }
            ((*self.iface).enable_progress)(self.iface, PROGRESS_SEND_AND_RECEIVE);
            let device = fetch("uct_iface_get_device_address", attr.device_address_bytes, &|to| {
                (calls.device_address)(self.iface, to)
            })?;
            let iface =
                fetch("uct_iface_get_address", attr.iface_address_bytes, &|to| (calls.iface_address)(self.iface, to))?;
            let mut ep = Vec::new();
            if connection == Connection::Ep {
                self.ep = self.create_ep(None)?;
                ep = fetch("uct_ep_get_address", attr.ep_address_bytes, &|to| (calls.ep_address)(self.ep, to))?;
            }
            Ok(Address { device, iface, ep })
        }
    }

    fn make_buffer(&self) -> Result<(MmapRaw, Handle)> {
        let (library, limits) = (self.library, &self.abilities.am);
        let longest = limits.modes().filter_map(|mode| Some(*limits.lengths(mode)?.end())).fold(HEADER, usize::max);
        let buffer = MmapRaw::from(MmapOptions::new().len(longest).populate().map_anon()?);
        let (mut attr, mut registration) = (DomainAttr::zeroed(), null_mut());
        // SAFETY: the domain is open, and the buffer stays mapped for as long as messages are sent.
        unsafe {
            library.check("uct_md_query", (library.calls.domain_query)(self.domain, &mut attr))?;
            if limits.zcopy.is_some() && attr.flags & DOMAIN_REGISTERS != 0 {
                let code =
                    (library.calls.register)(self.domain, buffer.as_mut_ptr(), longest, ACCESS_RMA, &mut registration);
                library.check("uct_md_mem_reg", code).map_err(|error| error.hint("look at `ulimit -l`"))?;
            }
        }
        Ok((buffer, registration))
    }

    /// Follows [`Port::offer`] on both ends.
    pub fn connect(&mut self, mut peer: Address) -> Result<()> {
        for part in [&mut peer.device, &mut peer.iface, &mut peer.ep] {
            part.resize(part.len() + ADDRESS_ROOM, 0);
        }
        let calls = &self.library.calls;
        // SAFETY: the interface is open, and the addresses have room for whatever is read.
        if unsafe { (calls.is_reachable)(self.iface, peer.device.as_ptr(), peer.iface.as_ptr()) } == 0 {
            return Err(Error::no("UCX says that the other end is unreachable")
                .because(Cause::Unreachable)
                .hint("both ends need devices on one network; shared memory reaches only its own host and container"));
        }
        if self.ep.is_null() {
            self.ep = self.create_ep(Some(&peer))?;
            return Ok(());
        }
        // SAFETY: the endpoint exists, and the addresses have room for whatever is read.
        let code = unsafe { (calls.ep_connect)(self.ep, peer.device.as_ptr(), peer.ep.as_ptr()) };
        self.library.check("uct_ep_connect_to_ep", code)
    }

    fn create_ep(&self, peer: Option<&Address>) -> Result<Handle> {
        let (mut params, mut ep) = (EpParams::zeroed(), null_mut());
        (params.fields, params.iface) = (EpParams::IFACE, self.iface);
        if let Some(peer) = peer {
            params.fields |= EpParams::ADDRESSES;
            (params.device_address, params.iface_address) = (peer.device.as_ptr(), peer.iface.as_ptr());
        }
        // SAFETY: the fields that the mask names are set.
        self.library.check("uct_ep_create", unsafe { (self.library.calls.ep_create)(&params, &mut ep) })?;
        Ok(ep)
    }

    /// Puts `bytes` in the buffer. Earlier messages must have been flushed.
    pub fn load(&self, mode: Mode, bytes: &[u8]) -> Result<Message> {
        let fits = self.abilities.am.lengths(mode).is_some_and(|lengths| lengths.contains(&bytes.len()));
        let Some((buffer, registration)) = self.buffer.as_ref().filter(|_| fits && !self.ep.is_null()) else {
            bail!("this interface cannot send {} bytes as {mode}", bytes.len());
        };
        // SAFETY: the buffer has room for the longest message of any mode.
        unsafe { buffer.as_mut_ptr().copy_from(bytes.as_ptr(), bytes.len()) };
        let (bytes, length) = (buffer.as_ptr(), bytes.len());
        Ok(Message(mode, Iov { bytes, length, registration: *registration, stride: 0, count: 1 }))
    }

    /// False if the transport has no room just now.
    #[inline]
    pub fn try_send(&self, Message(mode, iov): &Message, handler: Handler) -> Result<bool> {
        let id = handler as u8;
        // SAFETY: `load` checked the endpoint, the mode and the length, and the buffer outlives the endpoint.
        let code = unsafe {
            let ops = &*self.iface;
            match mode {
                Mode::Short => {
                    let (header, rest) = (iov.bytes.cast::<u64>().read(), iov.length - HEADER);
                    (ops.am_short)(self.ep, id, header, iov.bytes.add(HEADER), rest as c_uint)
                }
                Mode::Bcopy => (ops.am_bcopy)(self.ep, id, pack, iov, 0).min(0) as Code,
                Mode::Zcopy => (ops.am_zcopy)(self.ep, id, null(), 0, iov, 1, 0, null_mut()),
            }
        };
        match code {
            OK | IN_PROGRESS => Ok(true),
            NO_RESOURCE => Ok(false),
            _ => self.library.check(&format!("uct_ep_am_{mode}"), code).map(|()| false),
        }
    }

    /// Whether every message has left the buffer.
    pub fn is_flushed(&self) -> Result<bool> {
        // SAFETY: the interface is open.
        match unsafe { ((*self.iface).flush)(self.iface, 0, null_mut()) } {
            IN_PROGRESS | NO_RESOURCE => Ok(false),
            code => self.library.check("uct_iface_flush", code).map(|()| true),
        }
    }

    /// Fails once UCX has given up on the other end.
    pub fn check_connection(&self) -> Result<()> {
        self.library.check("the connection failed", self.inbox.failure.load(Relaxed))
    }
}

impl Drop for Port<'_> {
    fn drop(&mut self) {
        // SAFETY: neither handle is used again, and the inbox and the buffer are still there.
        unsafe {
            if !self.ep.is_null() {
                (self.library.calls.ep_destroy)(self.ep);
            }
            (self.library.calls.iface_close)(self.iface);
        }
    }
}

/// UCX's status does not say that a limit was met, so one that may have been is named.
fn with_file_limit(error: Error, resource: &Resource) -> Error {
    match Ulimit::FileSize.in_force() {
        Some(limit) if resource.kind != Kind::Network => {
            error.hint(format!("UCX may keep shared memory in files, and {limit}"))
        }
        _ => error,
    }
}

fn handle_of(inbox: &Inbox) -> Handle {
    std::ptr::from_ref(inbox).cast_mut().cast()
}

unsafe extern "C" fn count(inbox: Handle, _: *const u8, length: usize, _: c_uint) -> Code {
    // SAFETY: UCX passes back the inbox that it was given.
    let inbox = unsafe { &*inbox.cast::<Inbox>() };
    inbox.messages.set(inbox.messages.get() + 1);
    inbox.bytes.set(inbox.bytes.get() + length as u64);
    OK
}

unsafe extern "C" fn keep(inbox: Handle, bytes: *const u8, length: usize, _: c_uint) -> Code {
    // SAFETY: UCX passes back the inbox that it was given, and a message that lasts until we return.
    unsafe {
        let message = if length == 0 { &[] } else { std::slice::from_raw_parts(bytes, length) };
        (*inbox.cast::<Inbox>()).kept.borrow_mut().push(message.to_vec());
    }
    OK
}

unsafe extern "C" fn verify(handle: Handle, bytes: *const u8, length: usize, flags: c_uint) -> Code {
    // SAFETY: as in `keep`.
    let (inbox, message) = unsafe {
        (&*handle.cast::<Inbox>(), if length == 0 { &[] } else { std::slice::from_raw_parts(bytes, length) })
    };
    let expected = inbox.expected.borrow();
    if message != *expected && inbox.wrong.get().is_none() {
        inbox.wrong.set(Some(message.iter().zip(&*expected).take_while(|(a, b)| a == b).count()));
    }
    // SAFETY: it is given what this function was.
    unsafe { count(handle, bytes, length, flags) }
}

unsafe extern "C" fn note_failure(inbox: Handle, _: Handle, code: Code) -> Code {
    // SAFETY: UCX passes back the inbox that it was given.
    unsafe { &(*inbox.cast::<Inbox>()).failure }.store(code, Relaxed);
    OK
}

unsafe extern "C" fn pack(to: *mut u8, message: *const Iov) -> usize {
    // SAFETY: UCX passes back the message, and room for the longest bcopy, which it was checked against.
    unsafe {
        to.copy_from_nonoverlapping((*message).bytes, (*message).length);
        (*message).length
    }
}
