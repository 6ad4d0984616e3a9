//! As much of ZeroMQ's wire protocol, ZMTP 3.1, as a heartbeat needs: the NULL handshake, PING and PONG.

use super::Kind;

const GREETING: usize = 64;
const VERSION: usize = 10;
const MECHANISM: std::ops::Range<usize> = 12..32;

const LONG: u8 = 2;
const COMMAND: u8 = 4;

/// Messages of any size are skipped as they pass, but a command is held whole.
const MAX_COMMAND: u64 = 64 << 10;

/// What a PONG repeats of its PING.
const MAX_CONTEXT: usize = 16;

pub(super) fn greeting() -> Vec<u8> {
    let mut bytes = b"\xff\0\0\0\0\0\0\0\x01\x7f\x03\x01NULL".to_vec();
    bytes.resize(GREETING, 0);
    bytes
}

/// The part of a greeting that makes the peer send all of its own. A PLAIN or CURVE server that saw the rest,
/// which names the NULL mechanism, would close before it had named its own.
pub(super) const OPENING: usize = VERSION + 1;

pub(super) fn ready(kind: Kind, identity: &str) -> Vec<u8> {
    let mut body = Vec::new();
    for (name, value) in [("Socket-Type", kind.wire_name().as_str()), ("Identity", identity)] {
        body.push(name.len() as u8);
        body.extend([name.as_bytes(), &(value.len() as u32).to_be_bytes(), value.as_bytes()].concat());
    }
    command("READY", &body)
}

/// Its time to live is zero: the peer is not asked to time us out.
pub(super) fn ping() -> Vec<u8> {
    command("PING", &[0, 0])
}

/// Every command that is sent fits a short frame: a host's name has at most 64 bytes.
fn command(name: &str, body: &[u8]) -> Vec<u8> {
    [&[COMMAND, (1 + name.len() + body.len()) as u8, name.len() as u8], name.as_bytes(), body].concat()
}

#[derive(Debug, PartialEq)]
pub(super) enum Heard {
    /// Our READY is now due.
    Greeting,
    Ready {
        socket_type: String,
        identity: Vec<u8>,
    },
    Ping {
        pong: Vec<u8>,
    },
}

/// Reads one connection's bytes, however they are split.
#[derive(Default)]
pub(super) struct Decoder {
    greeted: bool,
    pending: Vec<u8>,
    to_skip: u64,
}

impl Decoder {
    /// The error says what is wrong with the peer.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<Vec<Heard>, String> {
        self.pending.extend(bytes);
        let (mut heard, mut rest) = (Vec::new(), &self.pending[..]);
        if !self.greeted {
            if !check_greeting(rest)? {
                return Ok(heard);
            }
            (self.greeted, rest) = (true, &rest[GREETING..]);
            heard.push(Heard::Greeting);
        }
        loop {
            let skipped = self.to_skip.min(rest.len() as u64);
            (self.to_skip, rest) = (self.to_skip - skipped, &rest[skipped as usize..]);
            let Some((flags, size, after)) = header(rest) else { break };
            if flags & COMMAND == 0 {
                (self.to_skip, rest) = (size, after);
            } else if size > MAX_COMMAND {
                return Err(format!("it sent a command of {size} bytes"));
            } else if let Some((body, after)) = after.split_at_checked(size as usize) {
                heard.extend(interpret(body)?);
                rest = after;
            } else {
                break;
            }
        }
        self.pending = rest.to_vec();
        Ok(heard)
    }
}

/// Whether the greeting is complete. An old or foreign peer may never send all of it, so it is judged as it comes.
fn check_greeting(bytes: &[u8]) -> Result<bool, String> {
    if bytes.first().is_some_and(|&first| first != 0xff) || bytes.get(VERSION).is_some_and(|&major| major < 3) {
        return Err("it does not speak ZeroMQ 4's protocol".to_owned());
    }
    match bytes.get(MECHANISM).map(String::from_utf8_lossy).as_deref().map(|name| name.trim_end_matches('\0')) {
        None | Some("NULL") => Ok(bytes.len() >= GREETING),
        Some(name) => Err(format!("it wants {name} security, which hpcx does not offer")),
    }
}

fn header(bytes: &[u8]) -> Option<(u8, u64, &[u8])> {
    let (&flags, rest) = bytes.split_first()?;
    if flags & LONG == 0 {
        rest.split_first().map(|(&size, rest)| (flags, size.into(), rest))
    } else {
        rest.split_first_chunk().map(|(&size, rest)| (flags, u64::from_be_bytes(size), rest))
    }
}

/// Splits off a string that follows its one-byte length.
fn short_string(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (&length, rest) = bytes.split_first()?;
    rest.split_at_checked(length.into())
}

fn interpret(body: &[u8]) -> Result<Option<Heard>, String> {
    const MALFORMED: &str = "it sent a malformed command";
    match short_string(body).ok_or(MALFORMED)? {
        (b"READY", mut properties) => {
            let (mut socket_type, mut identity) = (String::new(), Vec::new());
            while !properties.is_empty() {
                let (name, rest) = short_string(properties).ok_or(MALFORMED)?;
                let (&length, rest) = rest.split_first_chunk().ok_or(MALFORMED)?;
                let (value, rest) = rest.split_at_checked(u32::from_be_bytes(length) as usize).ok_or(MALFORMED)?;
                if name.eq_ignore_ascii_case(b"Socket-Type") {
                    socket_type = String::from_utf8_lossy(value).into_owned();
                } else if name.eq_ignore_ascii_case(b"Identity") {
                    identity = value.to_vec();
                }
                properties = rest;
            }
            Ok(Some(Heard::Ready { socket_type, identity }))
        }
        (b"PING", rest) => {
            let context = rest.get(2..).ok_or(MALFORMED)?;
            Ok(Some(Heard::Ping { pong: command("PONG", &context[..context.len().min(MAX_CONTEXT)]) }))
        }
        (b"ERROR", rest) => {
            Err(format!("it refused us: {}", String::from_utf8_lossy(short_string(rest).ok_or(MALFORMED)?.0)))
        }
        _ => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn conversation() -> Vec<u8> {
        // A long message whose body looks like commands.
        let message = [&[LONG][..], &900u64.to_be_bytes(), &ping().repeat(100)].concat();
        [greeting(), ready(Kind(zmq::DEALER), "w1"), message, vec![0, 0], command("PING", b"\0\0hi")].concat()
    }

    #[test]
    fn the_split_of_the_bytes_does_not_matter() {
        let ready = Heard::Ready { socket_type: "DEALER".to_owned(), identity: b"w1".to_vec() };
        let expected = [Heard::Greeting, ready, Heard::Ping { pong: b"\x04\x07\x04PONGhi".to_vec() }];
        for size in (1..100).chain([4096]) {
            let mut decoder = Decoder::default();
            let heard: Vec<_> = conversation().chunks(size).flat_map(|chunk| decoder.feed(chunk).unwrap()).collect();
            assert_eq!(heard, expected, "{size}");
        }
    }

    #[test]
    fn damaged_bytes_never_panic_or_pile_up() {
        for (at, byte) in (0..130).flat_map(|at| [0, 4, 6, 0xff].map(|byte| (at, byte))) {
            let (mut bytes, mut decoder) = (conversation(), Decoder::default());
            bytes[at] = byte;
            if (0..100).all(|_| decoder.feed(&bytes).is_ok()) {
                assert!(decoder.pending.len() as u64 <= MAX_COMMAND + 9);
            }
        }
        assert!(Decoder::default().feed(b"HTTP/1.1 400").is_err());
    }
}
