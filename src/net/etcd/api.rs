//! Single calls to one member's JSON gateway.

use std::fmt::{self, Display};
use std::io::ErrorKind;
use std::num::ParseIntError;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use super::fault::Fault;
use super::{Credentials, Tls};
use crate::error::Result;
use crate::process::lock;

/// Longer than an election, and than etcd's own wait for a slow disk.
const ANSWER_LIMIT: Duration = Duration::from_secs(5);

/// A member's or a cluster's id, or an index in the log. The gateway spells it in decimal, in quotes; it is
/// shown in hexadecimal, as etcdctl and etcd's log show ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Deserialize)]
#[serde(try_from = "String")]
pub struct Id(pub u64);

impl TryFrom<String> for Id {
    type Error = ParseIntError;

    fn try_from(decimal: String) -> Result<Self, ParseIntError> {
        decimal.parse().map(Self)
    }
}

impl Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}", self.0)
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The gateway leaves out what is false or empty.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Member {
    #[serde(rename = "ID")]
    pub id: Id,
    /// Empty until it has started once.
    pub name: String,
    #[serde(rename = "peerURLs")]
    pub peer_urls: Vec<String>,
    #[serde(rename = "clientURLs")]
    pub client_urls: Vec<String>,
    #[serde(rename = "isLearner")]
    pub learner: bool,
}

impl Member {
    /// What `leave --name` takes.
    pub fn label(&self) -> String {
        if self.name.is_empty() { self.id.to_string() } else { self.name.clone() }
    }
}

/// Who answered.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub(super) struct Identity {
    #[serde(rename = "cluster_id")]
    pub cluster: Id,
    #[serde(rename = "member_id")]
    pub member: Id,
}

#[derive(Clone, Deserialize)]
pub(super) struct Listing {
    pub header: Identity,
    pub members: Vec<Member>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Status {
    pub header: Identity,
    pub version: String,
    #[serde(default)]
    pub leader: Id,
    #[serde(default)]
    pub raft_index: Id,
    #[serde(default)]
    pub raft_applied_index: Id,
    #[serde(default)]
    pub is_learner: bool,
    /// Alarms, and the lack of a leader.
    #[serde(default)]
    pub errors: Vec<String>,
}

/// A token is good on every member of the cluster that gave it, until it expires.
#[derive(Clone)]
struct Login {
    token: String,
    /// The voter that gave it.
    url: String,
}

#[derive(Clone)]
pub struct Client {
    agent: ureq::Agent,
    pub(super) secure: bool,
    credentials: Option<Credentials>,
    login: Arc<Mutex<Option<Login>>>,
}

impl Client {
    pub fn new(tls: Option<&Tls>, credentials: Option<Credentials>) -> Result<Self> {
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            // A kept connection that has died would turn a change never sent into one in doubt.
            .max_idle_connections(0)
            .timeout_global(Some(ANSWER_LIMIT));
        let config = if let Some(tls) = tls { config.tls_config(tls.config()?) } else { config };
        Ok(Self { agent: config.build().into(), secure: tls.is_some(), credentials, login: Arc::default() })
    }

    /// What this member knows, which may be behind.
    pub(super) fn list(&self, url: &str) -> Result<Listing, Fault> {
        parse(self.post(url, "cluster/member/list", json!({}))?)
    }

    pub(super) fn status(&self, url: &str) -> Result<Status, Fault> {
        parse(self.post(url, "maintenance/status", json!({}))?)
    }

    /// Succeeds once this voter has heard from a quorum and applied all that it had agreed.
    pub(super) fn synchronise(&self, url: &str) -> Result<(), Fault> {
        match self.post(url, "kv/range", json!({"key": "aHBjeA==", "count_only": true})) {
            // Permissions are checked after the wait.
            Err(fault @ Fault::Refused { .. }) if fault.is_final() => Ok(()),
            read => read.map(drop),
        }
    }

    pub(super) fn add_learner(&self, url: &str, peer_url: &str) -> Result<Listing, Fault> {
        // Any other spelling of `isLearner` is ignored, and adds a voter.
        parse(self.post(url, "cluster/member/add", json!({"peerURLs": [peer_url], "isLearner": true}))?)
    }

    pub(super) fn promote(&self, url: &str, id: Id) -> Result<(), Fault> {
        self.post(url, "cluster/member/promote", json!({"ID": id.0.to_string()})).map(drop)
    }

    pub(super) fn remove(&self, url: &str, id: Id) -> Result<(), Fault> {
        self.post(url, "cluster/member/remove", json!({"ID": id.0.to_string()})).map(drop)
    }

    pub(super) fn hand_over(&self, leader_url: &str, heir: Id) -> Result<(), Fault> {
        self.post(leader_url, "maintenance/transfer-leadership", json!({"targetID": heir.0.to_string()})).map(drop)
    }

    /// What the member's `/health` says, for which it asks no credentials.
    pub(super) fn health(&self, url: &str) -> Result<(), Fault> {
        let answer = interpret(self.agent.get(format!("{url}/health")).call())?;
        if answer["health"] == "true" { Ok(()) } else { Err(Fault::Silent(format!("its /health says {answer}"))) }
    }

    /// Logs in only when etcd asks for it, since that needs a quorum and an older etcd answers queries without.
    fn post(&self, url: &str, call: &str, body: Value) -> Result<Value, Fault> {
        let login = lock(&self.login).clone();
        match (self.post_as(login.as_ref(), url, call, &body), &self.credentials) {
            (Err(fault), Some(credentials)) if fault.wants_login() => {
                // A learner gives no tokens.
                let fresh = self.log_in(url, credentials).or_else(|fault| match login {
                    Some(earlier) if earlier.url != url => self.log_in(&earlier.url, credentials),
                    _ => Err(fault),
                })?;
                *lock(&self.login) = Some(fresh.clone());
                self.post_as(Some(&fresh), url, call, &body)
            }
            (answer, _) => answer,
        }
    }

    fn log_in(&self, url: &str, Credentials { name, password }: &Credentials) -> Result<Login, Fault> {
        let answer = self.post_as(None, url, "auth/authenticate", &json!({"name": name, "password": password}))?;
        Ok(Login { token: parse(answer["token"].clone())?, url: url.to_owned() })
    }

    fn post_as(&self, login: Option<&Login>, url: &str, call: &str, body: &Value) -> Result<Value, Fault> {
        if url.starts_with("https:") && !self.secure {
            return Err(Fault::Unfit("it needs TLS".to_owned()));
        }
        let mut request = self.agent.post(format!("{url}/v3/{call}")).content_type("application/json");
        if let Some(Login { token, .. }) = login {
            request = request.header("authorization", token);
        }
        interpret(request.send(body.to_string()))
    }
}

fn interpret(response: Result<ureq::http::Response<ureq::Body>, ureq::Error>) -> Result<Value, Fault> {
    let mut response = response.map_err(fault)?;
    let (status, bytes) = (response.status(), response.body_mut().read_to_vec().map_err(fault)?);
    let answer: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let words = text.trim().lines().next().filter(|line| !line.starts_with('<'));
    match (answer["code"].as_u64(), answer["message"].as_str(), words) {
        _ if status.is_success() && answer.is_object() => Ok(answer),
        (Some(code), Some(message), _) => Err(Fault::Refused { code: code as u32, message: message.to_owned() }),
        _ if status.is_server_error() => Err(Fault::Silent(format!("HTTP {status}"))),
        (.., Some(words)) if status.is_client_error() => {
            Err(Fault::Rejected { status: status.as_u16(), message: format!("{words:.300}") })
        }
        _ => Err(Fault::Unfit(format!("the answer (HTTP {status}) is not that of etcd 3.4 or later"))),
    }
}

fn parse<T: DeserializeOwned>(answer: Value) -> Result<T, Fault> {
    serde_json::from_value(answer).map_err(|cause| Fault::Unfit(format!("the answer is not etcd's: {cause}")))
}

fn fault(cause: ureq::Error) -> Fault {
    match cause {
        ureq::Error::Timeout(_) => Fault::Silent(format!("no answer in {} s", ANSWER_LIMIT.as_secs())),
        // This is how rustls reports.
        ureq::Error::Io(cause) if cause.kind() == ErrorKind::InvalidData => Fault::Unfit(format!("TLS: {cause}")),
        ureq::Error::Io(cause) => Fault::Silent(cause.to_string()),
        ureq::Error::ConnectionFailed => Fault::Silent(cause.to_string()),
        cause => Fault::Unfit(cause.to_string()),
    }
}
