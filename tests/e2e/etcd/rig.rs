//! Members on loopback, a client that writes without pause, and a gate that stops a join at a chosen request.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Background, Ran, Run, Scratch, eventually, run};

/// A free port below those that the kernel hands out, and that no other test of this run gets.
pub fn port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let next = || 10_000 + (std::process::id() % 100 * 200 + TAKEN.fetch_add(1, Ordering::Relaxed)) as u16;
    std::iter::repeat_with(next).find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap()
}

/// A member's name, ports and working directory.
pub struct Node {
    pub name: &'static str,
    pub client_port: u16,
    pub peer_port: u16,
    pub scratch: Scratch,
}

impl Node {
    pub fn new(name: &'static str) -> Self {
        Self { name, client_port: port(), peer_port: port(), scratch: Scratch::new() }
    }

    /// A first member, running.
    pub fn first() -> (Self, Background) {
        let node = Self::new("a");
        let running = node.up("bootstrap 127.0.0.1");
        (node, running)
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.client_port)
    }

    pub fn data(&self) -> PathBuf {
        self.scratch.dir().join(format!("{}.etcd", self.name))
    }

    pub fn command(&self, line: &str) -> Command {
        let (ours, passed) = line.split_once(" -- ").unwrap_or((line, ""));
        let Self { name, client_port, peer_port, .. } = self;
        let flags = format!("--name {name} --client-port {client_port} --peer-port {peer_port} --json");
        self.scratch.command(&format!("etcd {ours} {flags} -- {passed}"))
    }

    pub fn run(&self, line: &str) -> Ran {
        self.command(line).ran()
    }

    pub fn start(&self, line: &str) -> Background {
        Background::start(&mut self.command(line))
    }

    #[track_caller]
    pub fn up(&self, line: &str) -> Background {
        let mut running = self.start(line);
        ready(&mut running);
        running
    }

    /// The words that join this member's cluster.
    pub fn join(&self) -> String {
        format!("join {}", self.address())
    }

    pub fn listens(&self) -> bool {
        TcpStream::connect(self.address()).is_ok()
    }

    /// By etcdctl's account: names in order, a learner's followed by `?`.
    pub fn roster(&self) -> String {
        let listing = self.etcdctl("member list");
        let name = |member: &Value| {
            member["name"].as_str().unwrap_or_default().to_owned() + if member["isLearner"] == true { "?" } else { "" }
        };
        let mut names: Vec<_> = listing["members"].as_array().unwrap().iter().map(name).collect();
        names.sort();
        names.join(" ")
    }

    /// A slow machine can cause an election at any time, so it tries again.
    pub fn etcdctl(&self, line: &str) -> Value {
        let mut etcdctl = Command::new("etcdctl");
        etcdctl.args(["--endpoints", &self.address(), "--write-out", "json"]).args(line.split(' '));
        let mut answer = None;
        eventually(&format!("etcdctl {line} succeeds"), || {
            answer = serde_json::from_str(&etcdctl.ran().stdout).ok();
            answer.is_some()
        });
        answer.unwrap()
    }

    pub fn leave(&self, name: &str) -> Ran {
        run(&format!("etcd leave {} --name {name}", self.address()))
    }

    /// An executable script in the working directory.
    pub fn script(&self, name: &str, body: &str) {
        // Written by another process, since a child forked here could hold the file open, and so unrunnable.
        let source = self.scratch.write("source", format!("#!/bin/sh\n{body}\n"));
        Command::new("install").arg(source).arg(self.scratch.dir().join(name)).ran().ok();
    }
}

/// The result that a start prints once its member is healthy.
#[track_caller]
pub fn ready(running: &mut Background) -> Value {
    eventually("the member is healthy", || !running.lines().is_empty() || running.ended().is_some());
    running.lines().first().unwrap_or_else(|| panic!("{}", running.stderr()))["result"].clone()
}

fn post(address: &str, Request { path, token, body }: &Request) -> Result<(u16, String), ureq::Error> {
    let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
    let agent = config.timeout_global(Some(Duration::from_secs(20))).build().new_agent();
    let request = agent.post(format!("http://{address}{path}"));
    let mut response =
        token.iter().fold(request, |request, token| request.header("authorization", token)).send(body)?;
    Ok((response.status().as_u16(), response.body_mut().read_to_string()?))
}

/// Puts keys until it is finished. Each key and value is eight digits, which are valid base64.
pub struct Writer {
    acknowledged: Arc<Mutex<Vec<String>>>,
    stop: Arc<AtomicBool>,
    thread: JoinHandle<()>,
}

impl Writer {
    pub fn start(node: &Node) -> Self {
        let (acknowledged, stop) = (Arc::new(Mutex::new(Vec::new())), Arc::new(AtomicBool::new(false)));
        let (address, keys, stopped) = (node.address(), Arc::clone(&acknowledged), Arc::clone(&stop));
        let thread = thread::spawn(move || {
            for key in (0..10_000).take_while(|_| !stopped.load(Ordering::Relaxed)).map(|n| format!("{n:08}")) {
                let body = json!({"key": key, "value": key}).to_string();
                if let Ok((200, _)) =
                    post(&address, &Request { path: "/v3/kv/put".to_owned(), token: None, body: body.into() })
                {
                    keys.lock().unwrap().push(key);
                }
                thread::sleep(Duration::from_millis(20));
            }
        });
        Self { acknowledged, stop, thread }
    }

    /// Shows that the cluster has its quorum.
    #[track_caller]
    pub fn advances(&self) {
        let count = || self.acknowledged.lock().unwrap().len();
        let before = count();
        eventually("two more writes are acknowledged", || count() >= before + 2);
    }

    /// Reads every acknowledged key back from each of `nodes`.
    pub fn verify(self, nodes: &[&Node]) {
        self.stop.store(true, Ordering::Relaxed);
        self.thread.join().unwrap();
        for node in nodes {
            let stored = node.etcdctl("get --prefix ");
            let pairs = stored["kvs"].as_array().unwrap();
            for key in self.acknowledged.lock().unwrap().iter() {
                assert!(
                    pairs.iter().any(|pair| pair["key"] == *key && pair["value"] == *key),
                    "{key} on {}",
                    node.name
                );
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Hold {
    Request,
    Answer,
}

/// A proxy for a member's client port, which holds the first request to a path, or the answer to it.
pub struct Gate {
    address: String,
    reached: mpsc::Receiver<()>,
    verdict: mpsc::Sender<()>,
}

impl Gate {
    pub fn new(node: &Node, call: &'static str, hold: Hold) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, upstream) = (listener.local_addr().unwrap().to_string(), node.address());
        let ((announce, reached), (verdict, await_verdict)) = (mpsc::channel(), mpsc::channel());
        thread::spawn(move || {
            let mut armed = true;
            for stream in listener.incoming().flatten() {
                let Some(request) = request(&stream) else { continue };
                let mut is_lost = |at| {
                    let held = at == hold && request.path.ends_with(call) && std::mem::take(&mut armed);
                    held && (announce.send(()).is_err() || await_verdict.recv().is_err())
                };
                if !is_lost(Hold::Request)
                    && let Ok((status, answer)) = post(&upstream, &request)
                    && !is_lost(Hold::Answer)
                {
                    reply(&stream, status, &answer);
                }
            }
        });
        Self { address, reached, verdict }
    }

    pub fn join(&self) -> String {
        format!("join {}", self.address)
    }

    #[track_caller]
    pub fn reached(&self) {
        self.reached.recv_timeout(Duration::from_secs(90)).unwrap();
    }

    /// Lets what is held go on. Dropping the gate loses it instead.
    pub fn open(self) {
        self.verdict.send(()).unwrap();
    }
}

/// A proxy that wants a token for some calls, as etcd does for the status from 3.5.28 and the members from 3.5.29.
pub struct Strict {
    pub address: String,
}

impl Strict {
    pub fn before(node: &Node, guarded: &'static [&str]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, upstream) = (listener.local_addr().unwrap().to_string(), node.address());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let Some(request) = request(&stream) else { continue };
                if request.token.is_none() && guarded.iter().any(|call| request.path.ends_with(call)) {
                    reply(&stream, 400, r#"{"code":3,"message":"etcdserver: user name is empty"}"#);
                } else if let Ok((status, answer)) = post(&upstream, &request) {
                    reply(&stream, status, &answer);
                }
            }
        });
        Self { address }
    }
}

struct Request {
    path: String,
    token: Option<String>,
    body: Vec<u8>,
}

fn reply(mut stream: &TcpStream, status: u16, answer: &str) {
    let _ = write!(stream, "HTTP/1.1 {status} -\r\ncontent-length: {}\r\n\r\n{answer}", answer.len());
}

fn request(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())?;
    let mut body = vec![0; length];
    reader.read_exact(&mut body).ok()?;
    let token = head.iter().find_map(|line| line.strip_prefix("authorization: ")).map(str::to_owned);
    Some(Request { path: head[0].split(' ').nth(1)?.to_owned(), token, body })
}
