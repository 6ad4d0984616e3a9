//! A process that runs beside the test.

use std::fs::File;
use std::process::{Child, Command, ExitStatus};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use super::{Scratch, eventually};

/// Its output can be read at any time. Dropping it sends SIGKILL.
pub struct Background {
    child: Child,
    output: Scratch,
}

impl Background {
    pub fn start(command: &mut Command) -> Self {
        let output = Scratch::new();
        let [out, err] = ["out", "err"].map(|name| File::create(output.dir().join(name)).unwrap());
        Self { child: command.stdout(out).stderr(err).spawn().unwrap(), output }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&self.output.read("out")).into_owned()
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.output.read("err")).into_owned()
    }

    /// The JSON Lines that are complete so far.
    pub fn lines(&self) -> Vec<Value> {
        let text = self.stdout();
        let complete = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        complete.map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.id() as i32), signal).unwrap();
    }

    pub fn ended(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().unwrap()
    }

    /// Its exit status, or None if a signal ended it.
    #[track_caller]
    pub fn wait(&mut self) -> Option<i32> {
        eventually("the process ends", || self.ended().is_some());
        self.ended().unwrap().code()
    }

    #[track_caller]
    pub fn end_by(&mut self, signal: Signal) -> Option<i32> {
        self.signal(signal);
        self.wait()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("process {} said:\n{}{}", self.id(), self.stdout(), self.stderr());
        }
    }
}
