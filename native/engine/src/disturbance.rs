//! Measures what the rest of the machine does to a process, from the kernel's own counts.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{fs, io};

use crossbeam_channel::{RecvTimeoutError, Sender};
use gctest_record::Disturbance;

use crate::cgroup::Cgroups;
use crate::process::allowed_cpus;

/// `USER_HZ` is 100 on every architecture that .NET runs on.
const TICK_NS: u64 = 10_000_000;
/// A thread's count goes with it, so it is sampled: a tenth of the time so far apart, within these bounds.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(20);
const LONGEST_INTERVAL: Duration = Duration::from_millis(500);

/// The machine's and the cgroup's running totals.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Totals {
    busy_ns: Option<u64>,
    stolen_ns: Option<u64>,
    throttled_ns: Option<u64>,
}

pub struct DisturbanceMeter {
    threads: PathBuf,
    cpus: Vec<u32>,
    cgroups: Vec<PathBuf>,
    started: Instant,
    next_sample: Instant,
    before: Totals,
    /// For each thread, its waiting at the start and at its latest sample.
    waits: HashMap<OsString, (u64, u64)>,
    frequencies_khz: Vec<u64>,
}

impl DisturbanceMeter {
    pub fn start(pid: u32) -> Self {
        Self::of(&pid.to_string())
    }

    /// `process` is its folder's name in `/proc`.
    fn of(process: &str) -> Self {
        let mut meter = Self {
            threads: format!("/proc/{process}/task").into(),
            cpus: allowed_cpus(process),
            cgroups: Cgroups::of(process).folders("cpu"),
            started: Instant::now(),
            next_sample: Instant::now(),
            before: Totals::default(),
            waits: HashMap::new(),
            frequencies_khz: Vec::new(),
        };
        meter.sample();
        for (first, latest) in meter.waits.values_mut() {
            *first = *latest;
        }
        meter.before = meter.totals();
        meter
    }

    /// Call this every 20 ms or so.
    pub fn sample_if_due(&mut self) {
        if self.next_sample <= Instant::now() {
            self.sample();
        }
    }

    /// `own_cpu_ns` is the process's CPU time since the start.
    pub fn finish(mut self, own_cpu_ns: Option<u64>) -> Disturbance {
        self.sample();
        let (before, now) = (self.before, self.totals());
        let since = |total: fn(&Totals) -> Option<u64>| total(&now)?.checked_sub(total(&before)?);
        let waits = self.waits.values();
        let waits = waits.map(|(first, latest)| latest.saturating_sub(*first));
        let frequencies = &self.frequencies_khz;
        Disturbance {
            cpus: self.cpus.len() as u32,
            cpu_wait_ns: waits.reduce(u64::saturating_add),
            other_cpu_ns: since(|totals| totals.busy_ns)
                .zip(own_cpu_ns)
                .map(|(all, own)| all.saturating_sub(own)),
            stolen_ns: since(|totals| totals.stolen_ns),
            throttled_ns: since(|totals| totals.throttled_ns),
            frequency_khz: frequencies
                .iter()
                .sum::<u64>()
                .checked_div(frequencies.len() as u64),
        }
    }

    fn sample(&mut self) {
        let interval = self.started.elapsed() / 10;
        self.next_sample = Instant::now() + interval.clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL);
        for thread in fs::read_dir(&self.threads).into_iter().flatten().flatten() {
            let schedstat = fs::read_to_string(thread.path().join("schedstat"));
            if let Some(wait_ns) = schedstat.ok().as_deref().and_then(wait_ns) {
                self.waits.entry(thread.file_name()).or_default().1 = wait_ns;
            }
        }
        // An idle CPU slows down, which costs the process nothing.
        let frequencies = self.cpus.iter().map_while(|cpu| {
            let path = format!("/sys/devices/system/cpu/cpu{cpu}/cpufreq/scaling_cur_freq");
            fs::read_to_string(path).ok()?.trim().parse::<u64>().ok()
        });
        self.frequencies_khz.extend(frequencies.max());
    }

    fn totals(&self) -> Totals {
        let stat = fs::read_to_string("/proc/stat").unwrap_or_default();
        let (busy_ns, stolen_ns) = busy_and_stolen_ns(&stat, &self.cpus).unzip();
        let throttled = self
            .cgroups
            .iter()
            .filter_map(|folder| throttled_ns(&fs::read_to_string(folder.join("cpu.stat")).ok()?));
        Totals {
            busy_ns,
            stolen_ns,
            throttled_ns: throttled.reduce(u64::saturating_add),
        }
    }
}

/// A meter of this process, sampled by a thread of its own.
pub(crate) struct OwnMeter {
    running: Sender<()>,
    thread: JoinHandle<DisturbanceMeter>,
}

impl OwnMeter {
    pub fn start() -> io::Result<Self> {
        let mut meter = DisturbanceMeter::of("self");
        let (running, ended) = crossbeam_channel::bounded(0);
        let sample = move || {
            while ended.recv_deadline(meter.next_sample) == Err(RecvTimeoutError::Timeout) {
                meter.sample();
            }
            meter
        };
        let thread = thread::Builder::new()
            .name("gctest-meter".into())
            .spawn(sample)?;
        Ok(Self { running, thread })
    }

    pub fn finish(self, own_cpu_ns: Option<u64>) -> Option<Disturbance> {
        drop(self.running);
        Some(self.thread.join().ok()?.finish(own_cpu_ns))
    }
}

/// A `schedstat` holds time on a CPU, time waiting for one, and turns on one. All are 0 if the count is off.
pub(crate) fn wait_ns(schedstat: &str) -> Option<u64> {
    let mut fields = schedstat.split_whitespace();
    let wait_ns = fields.nth(1)?.parse().ok()?;
    fields
        .next()
        .filter(|&turns| turns != "0")
        .and(Some(wait_ns))
}

fn busy_and_stolen_ns(stat: &str, cpus: &[u32]) -> Option<(u64, u64)> {
    let of_cpu = |line: &str| {
        let (cpu, ticks) = line.strip_prefix("cpu")?.split_once(' ')?;
        cpus.binary_search(&cpu.parse().ok()?).ok()?;
        let ticks: Vec<u64> = ticks.split_whitespace().flat_map(str::parse).collect();
        let &[user, nice, system, _idle, _iowait, irq, softirq, stolen] = ticks.first_chunk()?;
        Some((
            (user + nice + system + irq + softirq) * TICK_NS,
            stolen * TICK_NS,
        ))
    };
    let each = stat.lines().filter_map(of_cpu);
    // A sandbox that keeps no counts writes zeros.
    each.reduce(|a, b| (a.0 + b.0, a.1 + b.1))
        .filter(|&(busy, _)| busy > 0)
}

/// From a `cpu.stat` of either version.
fn throttled_ns(stat: &str) -> Option<u64> {
    stat.lines().find_map(|line| match line.split_once(' ')? {
        ("throttled_time", ns) => ns.parse().ok(),
        ("throttled_usec", us) => us.parse::<u64>().ok()?.checked_mul(1000),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_cpus_that_the_process_may_use_count() {
        let stat = "cpu  9 9 9 9 9 9 9 9 0 0\ncpu0 1 2 3 100 100 4 5 6 0 0\ncpu1 50 0 0 0 0 0 0 50 0 0\n\
                    cpu2 5 0 0 0 0 0 0 1 0 0\nintr 7\n";
        let ticks = |cpus| busy_and_stolen_ns(stat, cpus).map(|(a, b)| (a / TICK_NS, b / TICK_NS));
        assert_eq!([ticks(&[0, 2, 3]), ticks(&[])], [Some((20, 7)), None]);
    }

    #[test]
    fn a_count_that_is_off_is_absent_and_not_zero() {
        assert_eq!([wait_ns("10 20 3\n"), wait_ns("0 0 0\n")], [Some(20), None]);
        let each = [
            "throttled_time 7\n",
            "usage_usec 1\nthrottled_usec 7\n",
            "usage_usec 1\n",
        ];
        assert_eq!(each.map(throttled_ns), [Some(7), Some(7000), None]);
    }

    #[test]
    fn threads_that_ended_keep_their_waiting() {
        let spin = || {
            let started = Instant::now();
            while started.elapsed() < Duration::from_millis(300) {}
        };
        let threads = 3 * DisturbanceMeter::of("self").cpus.len();
        let meter = OwnMeter::start().unwrap();
        thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(spin))));
        // Two of every three threads were waiting at any time, so the sum is at least 600 ms.
        let waited = meter.finish(None).unwrap().cpu_wait_ns;
        assert!(waited.is_none_or(|ns| ns > 100_000_000), "{waited:?}");
    }
}
