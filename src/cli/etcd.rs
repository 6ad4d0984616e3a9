use std::ffi::OsString;
use std::net::IpAddr;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, PathBuf};
use std::sync::Arc;

use clap::builder::NonEmptyStringValueParser;
use clap::{Subcommand, value_parser};
use serde_json::{Value, json};

use super::{Format, Ui};
use crate::error::{Context, Result, Status, bail};
use crate::net::etcd::{
    self, Client, Cluster, Credentials, Join, Launch, Narrator, Ready, Remote, Spec, Standing, Tls,
};
use crate::process;
use crate::report::Table;
use crate::spelling::printable;

/// Start an etcd cluster, and grow or shrink it without risking its quorum
///
/// Runs the real etcd, 3.4 or later. REMOTE is any voter's client address: HOST[:PORT] or a URL.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,

    /// A file with NAME:PASSWORD, if etcd's user accounts are on [default: ETCDCTL_USER and ETCDCTL_PASSWORD]
    #[arg(long, global = true, help_heading = "User accounts", value_name = "FILE")]
    credentials: Option<PathBuf>,

    /// Use TLS, and trust the authority in this PEM file
    #[arg(long, global = true, help_heading = "TLS", value_name = "FILE")]
    cacert: Option<PathBuf>,

    /// This side's certificate; a member uses it for clients and peers alike
    #[arg(long, global = true, help_heading = "TLS", value_name = "FILE")]
    cert: Option<PathBuf>,

    /// The certificate's private key
    #[arg(long, global = true, help_heading = "TLS", value_name = "FILE")]
    key: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Start the first member of a new cluster
    ///
    /// Says when it is healthy, then stays in the foreground and passes signals on. On a member's data directory
    /// it restarts that member.
    Bootstrap {
        /// This host's address, as the other members and clients will reach it
        local_ip: IpAddr,

        #[command(flatten)]
        member: MemberArgs,
    },

    /// Add this host to a cluster: as a learner first, and as a voter once it has caught up
    ///
    /// Until the promotion, no failure costs the cluster its quorum. A failed join removes its learner and moves
    /// its data aside. On a member's data directory it restarts that member.
    Join {
        /// A voter's client address: HOST[:PORT] or a URL
        remote: Remote,

        /// This host's address [default: what `hpcx srcaddr REMOTE` prints]
        #[arg(long, value_name = "LOCAL_IP")]
        local: Option<IpAddr>,

        #[command(flatten)]
        member: MemberArgs,
    },

    /// Show each member's name, id, role, URLs and health
    ///
    /// Exits 1 if any member is unhealthy.
    Members {
        /// A voter's client address: HOST[:PORT] or a URL
        remote: Remote,
    },

    /// Remove a member
    ///
    /// Refuses, with status 1, if that would lose the quorum. The member's etcd stops by itself; its data stays.
    Leave {
        /// A voter's client address: HOST[:PORT] or a URL
        remote: Remote,

        /// The member's name, or its id
        #[arg(long, value_parser = NonEmptyStringValueParser::new())]
        name: String,
    },
}

#[derive(clap::Args)]
struct MemberArgs {
    /// The member's name [default: its address]
    #[arg(long, value_parser = name)]
    name: Option<String>,

    /// The port for clients
    #[arg(long, value_name = "PORT", default_value_t = etcd::CLIENT_PORT, value_parser = value_parser!(u16).range(1..))]
    client_port: u16,

    /// The port for the other members
    #[arg(long, value_name = "PORT", default_value_t = etcd::PEER_PORT, value_parser = value_parser!(u16).range(1..))]
    peer_port: u16,

    /// Listen on these addresses, such as 0.0.0.0 [default: the member's address only]
    #[arg(long, value_name = "IP,...", value_delimiter = ',')]
    listen: Vec<IpAddr>,

    /// Where the member keeps its data; never deleted [default: NAME.etcd]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,

    /// Append etcd's output to this file [default: etcd.log in the data directory]
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,

    /// The etcd program
    #[arg(long, value_name = "PATH", default_value = "etcd")]
    etcd: PathBuf,

    /// Return once the member is healthy, and leave it running
    #[arg(long)]
    detach: bool,

    /// Print the etcd command, quoted for a shell, and change nothing
    #[arg(long)]
    dry_run: bool,

    /// Further arguments for etcd
    #[arg(last = true, value_name = "ETCD_ARGS")]
    extra: Vec<OsString>,
}

/// It names a directory too, and is listed in `--initial-cluster`, which has no escapes.
fn name(text: &str) -> Result<String, &'static str> {
    let fits = !text.is_empty() && !text.contains(|c: char| c.is_control() || ",=/".contains(c));
    if fits { Ok(text.to_owned()) } else { Err("expected a name without commas, equals signs or slashes") }
}

impl MemberArgs {
    fn spec(self, address: IpAddr, tls: Option<Tls>, ui: &Ui) -> Result<Spec> {
        let Self { client_port, peer_port, mut listen, etcd: program, detach, extra, .. } = self;
        let address = address.to_canonical();
        let name = self.name.unwrap_or_else(|| address.to_string());
        let data_dir = path::absolute(self.data_dir.unwrap_or_else(|| format!("{name}.etcd").into()))?;
        let log = path::absolute(self.log.unwrap_or_else(|| data_dir.join("etcd.log")))?;
        if listen.is_empty() {
            listen.push(address);
        }
        let spec = Spec { program, name, address, listen, client_port, peer_port, data_dir, log, tls, extra, detach };
        spec.check(ui)?;
        Ok(spec)
    }
}

impl Narrator for Ui {
    fn step(&self, done: &str) {
        self.note(done);
    }
}

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    let tls = match (args.cacert, args.cert, args.key) {
        (None, None, None) => None,
        (Some(authority), cert, key) if cert.is_some() == key.is_some() => {
            Some(Tls { authority, identity: cert.zip(key) })
        }
        _ => bail!("mutual TLS needs all of --cacert, --cert and --key"),
    };
    let client = &Client::new(tls.as_ref(), Credentials::find(args.credentials.as_deref())?)?;
    let narrator = Arc::new(ui.clone());
    match args.command {
        Command::Bootstrap { local_ip, member } => {
            let (dry_run, spec) = (member.dry_run, &member.spec(local_ip, tls, ui)?);
            if dry_run {
                print_command("etcd bootstrap", &etcd::bootstrap_command(spec)?, ui)?;
            } else {
                attend("etcd bootstrap", etcd::bootstrap(spec, client, narrator)?, ui)?;
            }
        }
        Command::Join { remote, local, member } => {
            let address = local.map_or_else(|| remote.source(), Ok)?;
            let (dry_run, spec) = (member.dry_run, &member.spec(address, tls, ui)?);
            let join = Join { spec, client, remote: &remote, routed: local.is_none() };
            if dry_run {
                print_command("etcd join", &join.command(ui)?, ui)?;
            } else {
                attend("etcd join", join.run(narrator)?, ui)?;
            }
        }
        Command::Members { remote } => return members(&Cluster::open(client, &remote)?, ui),
        Command::Leave { remote, name } => {
            let (Standing { name, id, .. }, voters) = etcd::leave(Cluster::open(client, &remote)?, &name, ui)?;
            let sentence = format!(
                "removed {} (id {id}); voters left: {voters}",
                if name.is_empty() { "a member" } else { &name }
            );
            answer("etcd leave", json!({"name": name, "id": id, "voters": voters}), &sentence, ui)?;
        }
    }
    Ok(Status::Yes)
}

/// Prints `text` for people, or else the fields of `result`.
fn answer(command: &str, result: Value, text: &str, ui: &Ui) -> Result<()> {
    match ui.format {
        Format::Table => ui.line(printable(text)),
        Format::Json => ui.json(command, result, &[]),
        Format::Csv => ui.table(&Table::of_fields(&result, true)),
    }
}

fn print_command(command: &str, words: &[OsString], ui: &Ui) -> Result<()> {
    let line = shlex::bytes::try_join(words.iter().map(|word| word.as_bytes())).context("cannot quote the command")?;
    if ui.format == Format::Json {
        let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
        return ui.json(command, json!({"argv": words, "shell": String::from_utf8_lossy(&line)}), &[]);
    }
    ui.print(|out| out.write_all(&[&line[..], b"\n"].concat()))
}

fn attend(command: &str, (launch, ready): (Launch, Ready), ui: &Ui) -> Result<()> {
    let Ready { name, id, client_url, voters, restarted, pid, data_dir, log, .. } = &ready;
    let again = if *restarted { " again" } else { "" };
    let voters = voters.map_or_else(|| "unknown".to_owned(), |voters| voters.to_string());
    let text = format!(
        "{name} is healthy{again} at {client_url}\nid: {id}\nvoters: {voters}\npid: {pid}\ndata: {data_dir}\nlog: {log}"
    );
    launch.commit(|| answer(command, json!(ready), &text, ui))?;
    launch.attend()?.map_or(Ok(()), |signal| process::die_of(signal))
}

fn members(cluster: &Cluster, ui: &Ui) -> Result<Status> {
    let members = cluster.standings()?;
    if ui.format == Format::Json {
        ui.json("etcd members", json!({"cluster_id": cluster.id(), "members": members}), &[])?;
    } else {
        let mut table = Table::new(["name", "id", "role", "peer_urls", "client_urls", "version", "health"]);
        for Standing { name, id, role, peer_urls, client_urls, version, problem, .. } in &members {
            table.row([
                name,
                &id.to_string(),
                json!(role).as_str().unwrap_or_default(),
                &peer_urls.join(","),
                &client_urls.join(","),
                version.as_deref().unwrap_or_default(),
                problem.as_deref().unwrap_or("healthy"),
            ]);
        }
        ui.table(&table)?;
    }
    Ok(members.iter().all(|member| member.healthy).into())
}
