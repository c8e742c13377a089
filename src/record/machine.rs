//! This machine: its name, its processor, and the cores that each job gets.

use itertools::Itertools;
use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;

use crate::profile::report::Tags;
use crate::wording::count;

const THIS_THREAD: Pid = Pid::from_raw(0);

pub fn tags() -> Tags {
    let host = nix::unistd::gethostname().ok().map(|own| own.to_string_lossy().into_owned());
    let listing = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let field = |name: &str| {
        let mut fields = listing.lines().filter_map(|line| line.split_once(':'));
        fields.find(|own| own.0.trim() == name).map(|own| own.1.trim().to_owned())
    };
    // ARM kernels give only numbers, and POWER ones call the model `cpu`.
    let of_arm = || Some(format!("ARM {} {}", field("CPU implementer")?, field("CPU part")?));
    let cpu = field("model name").or_else(|| field("cpu")).or_else(of_arm);
    [("host", host), ("cpu", cpu)]
        .into_iter()
        .filter_map(|(name, value)| Some((name.to_owned(), value?)))
        .collect()
}

/// The logical CPUs that this process may use.
pub fn allowed_cpus() -> Vec<usize> {
    let allowed = sched_getaffinity(THIS_THREAD).unwrap_or_default();
    (0..CpuSet::count()).filter(|cpu| allowed.is_set(*cpu).unwrap_or(false)).collect()
}

/// Processes that this thread starts inherit the CPUs. No CPUs leave it as it is.
pub fn pin_this_thread(cpus: &[usize]) -> nix::Result<()> {
    let mut set = CpuSet::new();
    cpus.iter().try_for_each(|cpu| set.set(*cpu))?;
    if cpus.is_empty() { Ok(()) } else { sched_setaffinity(THIS_THREAD, &set) }
}

/// The CPUs of each job, and a warning if there are too few.
pub fn share_cpus(jobs: usize) -> (Vec<Vec<usize>>, Option<String>) {
    let place = |cpu: &usize| {
        let number = |name: &str| {
            let text = std::fs::read_to_string(format!(
                "/sys/devices/system/cpu/cpu{cpu}/topology/{name}"
            ));
            text.ok()?.trim().split([',', '-']).next()?.parse::<usize>().ok()
        };
        (number("physical_package_id"), number("thread_siblings_list").unwrap_or(*cpu))
    };
    let cores = allowed_cpus()
        .into_iter()
        .into_group_map_by(place)
        .into_iter()
        .sorted()
        .map(|own| own.1)
        .collect_vec();
    if jobs == 1 || cores.is_empty() { (vec![Vec::new()], None) } else { share(&cores, jobs) }
}

/// Each of `cores` is its hardware threads. Every job gets as many as the others.
fn share(cores: &[Vec<usize>], jobs: usize) -> (Vec<Vec<usize>>, Option<String>) {
    if jobs <= cores.len() {
        return (
            cores.chunks_exact(cores.len() / jobs).take(jobs).map(<[_]>::concat).collect(),
            None,
        );
    }
    let threads = cores.concat().into_iter().sorted().take(jobs).map(|cpu| vec![cpu]).collect_vec();
    let has = format!(
        "--jobs is {jobs}, and there {} {}",
        if cores.len() == 1 { "is" } else { "are" },
        count(cores.len(), "core")
    );
    let warning = match threads.len() > cores.len() {
        true => format!(
            "{has}, so {} jobs share them as hardware threads and slow each other",
            threads.len()
        ),
        false => format!("{has}, so only as many run at once"),
    };
    (threads, Some(warning))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_get_whole_cores_while_there_are_enough() {
        let cores = (0..5).map(|core| vec![core, core + 5]).collect_vec();
        assert_eq!(share(&cores, 2), (vec![vec![0, 5, 1, 6], vec![2, 7, 3, 8]], None));
        let (threads, warning) = share(&cores, 99);
        assert_eq!(threads, (0..10).map(|cpu| vec![cpu]).collect_vec());
        assert!(warning.unwrap().contains("10 jobs share them"));
    }
}
