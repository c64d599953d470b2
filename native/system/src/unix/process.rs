//! Another process, as far as no system's own tables are needed.

use rustix::process::{Pid, Signal, kill_process};

use crate::process::{Process, pids};

impl Process {
    pub fn all() -> impl Iterator<Item = Self> {
        pids().filter_map(Self::find)
    }

    pub fn descends_from(self, ancestor: Self) -> bool {
        std::iter::successors(self.parent(), |child| child.parent()).any(|one| one == ancestor)
    }

    pub fn ask_to_end(self) {
        self.signal(Signal::TERM);
    }

    pub fn kill(self) {
        self.signal(Signal::KILL);
    }

    fn signal(self, signal: Signal) {
        if let Some(pid) = Pid::from_raw(self.pid as i32).filter(|_| self.is_alive()) {
            let _ = kill_process(pid, signal);
        }
    }
}
