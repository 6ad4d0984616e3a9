//! What this process may use, as its affinity and cgroup (a Slurm job's, say) allow.

use std::fs::read_to_string;
use std::path::Path;

use nix::unistd::{SysconfVar, sysconf};

use crate::error::{Cause, Error, Result};
use crate::spelling::Bytes;
use crate::ulimit::{InForce, Ulimit};

/// 4 KiB on x86-64, and often 64 KiB on Arm.
pub fn page_size() -> usize {
    sysconf(SysconfVar::PAGE_SIZE).ok().flatten().expect("Linux has a page size") as usize
}

pub fn host_name() -> String {
    nix::unistd::gethostname().unwrap_or_default().to_string_lossy().into_owned()
}

/// Bytes that can still be allocated and touched without meeting the out-of-memory killer.
pub fn free_memory() -> u64 {
    tightest_room().0
}

/// The least room under any limit, and that limit if it is one of `ulimit`'s.
fn tightest_room() -> (u64, Option<InForce>) {
    let system = field("/proc/meminfo", "MemAvailable:").map(|kib| kib << 10);
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let of_the_host = [system, cgroup_room(Path::new("/sys/fs/cgroup"), &groups)];
    let under = |(limit, used): (Ulimit, &str)| {
        let limit = limit.in_force()?;
        Some((limit.most.saturating_sub(field("/proc/self/status", used)? << 10), Some(limit)))
    };
    let of_ulimit = [(Ulimit::AddressSpace, "VmSize:"), (Ulimit::Data, "VmData:")].into_iter().filter_map(under);
    let rooms = of_the_host.into_iter().flatten().map(|room| (room, None)).chain(of_ulimit);
    rooms.min_by_key(|(room, _)| *room).unwrap_or((u64::MAX, None))
}

/// Refuses `job` ("sorting 5 keys") at once if it needs more host memory than is free.
pub fn require_memory(bytes: u128, job: impl std::fmt::Display) -> Result<()> {
    /// Smaller jobs are not worth the reads of /proc, so as much is kept free for them.
    const SMALL: u64 = 16 << 20;
    if bytes < SMALL.into() {
        return Ok(());
    }
    let (room, limit) = tightest_room();
    let free = room.saturating_sub(SMALL);
    if bytes > free.into() {
        let (needed, left) = (Bytes(bytes), Bytes(free.into()));
        let mut message = format!("{job} needs {bytes} bytes ({needed}) of host memory, and {free} ({left}) are free");
        message.extend(limit.map(|limit| format!("; {limit}")));
        return Err(Error::new(message).because(Cause::HostMemory).hint("use less data, or give the job more memory"));
    }
    Ok(())
}

/// The least room under the limit of this process's cgroup or of any ancestor.
fn cgroup_room(mount: &Path, groups: &str) -> Option<u64> {
    let rooms = groups.lines().filter_map(|line| {
        let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
        let (root, [limit, used, active, inactive]) = match controllers {
            "" => (mount.to_owned(), ["memory.max", "memory.current", "active_file", "inactive_file"]),
            "memory" => (
                mount.join("memory"),
                ["memory.limit_in_bytes", "memory.usage_in_bytes", "total_active_file", "total_inactive_file"],
            ),
            _ => return None,
        };
        let room = |group: &Path| {
            let group = root.join(group);
            let number = |name: &str| read_to_string(group.join(name)).ok()?.trim().parse::<u64>().ok();
            // Cached files count as used, but give way.
            let cached: u64 = [active, inactive].iter().filter_map(|key| field(group.join("memory.stat"), key)).sum();
            Some(number(limit)?.saturating_sub(number(used)?.saturating_sub(cached)))
        };
        Path::new(path.trim_start_matches('/')).ancestors().filter_map(room).min()
    });
    rooms.min()
}

/// The number after `key` in a file of `key number` lines.
fn field(file: impl AsRef<Path>, key: &str) -> Option<u64> {
    read_to_string(file).ok()?.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        (words.next()? == key).then(|| words.next()?.parse().ok())?
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(files: &[(&str, &str)]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        root
    }

    #[test]
    fn the_tightest_ancestor_counts_and_cached_files_are_free() {
        let root = tree(&[
            ("job/memory.max", "1000\n"),
            ("job/memory.current", "900\n"),
            ("job/memory.stat", "anon 500\nactive_file 100\ninactive_file 300\n"),
            ("job/step/memory.max", "max\n"),
            ("job/step/memory.current", "10\n"),
        ]);
        assert_eq!(cgroup_room(root.path(), "0::/job/step\n"), Some(500));
        assert_eq!(cgroup_room(root.path(), "0::/\n"), None);
    }

    #[test]
    fn version_1_is_read_too() {
        let root = tree(&[("memory/job/memory.limit_in_bytes", "70"), ("memory/job/memory.usage_in_bytes", "20")]);
        assert_eq!(cgroup_room(root.path(), "5:cpu:/x\n4:memory:/job\n"), Some(50));
    }
}
