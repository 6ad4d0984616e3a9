use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::sync::Barrier;
use std::thread;

use super::*;

const LONG: Duration = Duration::from_secs(60);
const TERMS: Terms = Terms { purpose: "test", arrival: LONG, silence: LONG };

fn free_address() -> Address {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string().parse().unwrap()
}

fn venue(address: &Address, rank: usize, ranks: usize) -> Venue {
    let mut venue = Venue { host: format!("n{rank}"), ..Venue::of(rank, ranks).unwrap() };
    venue.meet_at(std::slice::from_ref(address));
    venue
}

/// Runs `body` as each of `present`, on threads.
fn meet<T: Send>(present: &[usize], ranks: usize, terms: Terms, body: impl Fn(Meeting) -> T + Sync) -> Vec<T> {
    let (address, body) = (&free_address(), &body);
    thread::scope(|scope| {
        let start = |&rank| scope.spawn(move || body(Meeting::join(venue(address, rank, ranks), terms).unwrap()));
        present.iter().map(start).collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

fn absences(meeting: &Meeting) -> Vec<(usize, Absence)> {
    meeting.absentees().iter().map(|absentee| (absentee.rank, absentee.absence)).collect()
}

#[test]
fn ranks_exchange_decide_and_write_to_each_other() {
    meet(&[0, 1, 2, 3, 4], 5, TERMS, |meeting| {
        let rank = meeting.rank();
        assert_eq!(meeting.hosts()[3].as_deref(), Some("n3"));
        let long = |rank: usize| "\"\n".repeat(20_000 * rank);
        assert!(meeting.exchange(&long(rank), LONG).unwrap().into_iter().eq((0..5).map(|rank| Some(long(rank)))));
        for round in 0..20 {
            let sum = meeting.decide(&(rank * round), LONG, |all| all.into_iter().flatten().sum::<usize>());
            assert_eq!(sum.unwrap(), 10 * round);
        }
        meeting.send((rank + 1) % 5, "ring", &rank).unwrap();
        assert_eq!(meeting.receive((rank + 4) % 5, "ring", LONG).unwrap(), Some((rank + 4) % 5));
        meeting.exchange(&(), LONG).unwrap();
        assert_eq!((meeting.leads(), meeting.has_quorum(), absences(&meeting)), (rank == 0, true, vec![]));
    });
}

#[test]
fn the_rest_go_on_when_the_first_rank_ends() {
    meet(&[0, 1, 2, 3], 4, TERMS, |meeting| {
        if meeting.rank() > 0 {
            assert_eq!(meeting.exchange(&7, LONG).unwrap(), [None, Some(7), Some(7), Some(7)]);
            assert_eq!(meeting.receive::<u8>(0, "never sent", LONG).unwrap(), None);
            // By now its hub has closed too.
            meeting.mailbox.wait(|state, _| (state.links[0].contact == Contact::Ended).then_some(()));
            assert_eq!(meeting.exchange(&8, LONG).unwrap(), [None, Some(8), Some(8), Some(8)]);
            assert_eq!((meeting.leads(), absences(&meeting)), (meeting.rank() == 1, vec![(0, Absence::Ended)]));
        }
    });
}

#[test]
fn the_rest_meet_when_the_first_rank_never_comes() {
    meet(&[1, 2], 3, Terms { arrival: Duration::from_secs(6), ..TERMS }, |meeting| {
        assert_eq!(meeting.absentees(), [Absentee { rank: 0, host: None, absence: Absence::NeverCame }]);
        assert_eq!((meeting.leads(), meeting.has_quorum()), (meeting.rank() == 1, true));
    });
}

#[test]
fn a_stuck_leader_is_passed_over_and_then_told_so() {
    let decided = Barrier::new(3);
    meet(&[0, 1, 2], 3, Terms { silence: Duration::from_secs(3), ..TERMS }, |meeting| {
        if meeting.rank() == 0 {
            decided.wait();
            meeting.mailbox.wait(|state, _| (state.presence(1) == Presence::Gone).then_some(()));
            assert!(meeting.exchange(&0, LONG).unwrap_err().message.contains("went on without rank 0"));
        } else {
            assert_eq!(meeting.exchange(&1, Duration::from_secs(1)).unwrap(), [None, Some(1), Some(1)]);
            assert_eq!(absences(&meeting), [(0, Absence::Late)]);
            decided.wait();
        }
    });
}

#[test]
fn strangers_neither_stall_nor_join() {
    let address = free_address();
    let first = Meeting::open(venue(&address, 0, 2), TERMS).unwrap();
    first.mailbox.wait(|state, _| (state.presence(0) == Presence::Here).then_some(()));
    let says = |words: &[u8]| {
        let mut stream = TcpStream::connect(address.to_string()).unwrap();
        let _ = stream.write_all(words);
        stream
    };
    let _strangers = [&b""[..], b"{", b"GET / HTTP/1.0\r\n\r\n", &[0xff; 5000]].map(says);
    for (venue, reason) in [
        (Venue { key: 1, ..venue(&address, 1, 2) }, "another job"),
        (venue(&address, 1, 3), "has 2 ranks, not 3"),
        (venue(&address, 0, 2), "already has a rank 0"),
    ] {
        let error = Meeting::join(venue, TERMS).err().unwrap();
        assert!(error.message.contains(reason), "{error}");
    }
    thread::scope(|scope| {
        scope.spawn(move || first.call_roll(LONG).unwrap());
        assert_eq!(Meeting::join(venue(&address, 1, 2), TERMS).unwrap().members(), [0, 1]);
    });
}

#[test]
fn hubs_go_to_other_hosts_first() {
    let chosen = |hosts: &str| {
        deputies(&hosts.chars().map(|c| Some((c.to_lowercase().to_string(), c.is_uppercase()))).collect::<Vec<_>>())
    };
    assert_eq!(
        [chosen("Aabbccdd"), chosen("Aaaa"), chosen("AaBb"), chosen("AAAbc")],
        [vec![2, 4], vec![1, 2], vec![1], vec![3, 4]]
    );
    assert!(chosen("ABCd").is_empty() && chosen("AB").is_empty());
}
