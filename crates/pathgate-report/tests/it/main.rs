//! The intervals. All else is tested through the command.

use pathgate_report::Rate;

fn rate(tasks: impl IntoIterator<Item = (u64, u64)>) -> Rate {
    Rate::of_tasks(tasks).expect("there are runs")
}

#[test]
fn with_few_tasks_the_interval_is_wilson_s() {
    // The two roots p of (share - p)² = 1.96² p (1 - p) / runs.
    for (count, runs, low, high) in [(0, 20, 0.0, 0.1611), (81, 263, 0.2553, 0.3662), (29, 29, 0.8830, 1.0)] {
        let rate = rate([(count, runs)]);
        assert!((rate.low - low).abs() < 1e-4 && (rate.high - high).abs() < 1e-4, "{rate:?}");
    }
    assert_eq!(Rate::of_tasks([(0, 0)]), None);
}

#[test]
fn repeating_each_task_s_runs_adds_no_certainty() {
    let repeated = |times| rate((0..40).map(|task| (u64::from(task < 4) * times, times)));
    assert!((repeated(1).high - repeated(100).high).abs() < 1e-9);
}

/// Fifty tasks cannot rule out that one task in twenty is wholly stopped: 0.95⁵⁰ is 8%.
#[test]
fn a_share_near_zero_does_not_pass_for_certain() {
    for count in 0..20 {
        let rate = rate((0..50).map(|task| (u64::from(task < count), 10)));
        assert!((0.05..0.1).contains(&rate.high), "{rate:?}");
    }
}

/// Worlds in which `bad` of the tasks stop nine runs in ten, and the others `rest` of theirs.
#[test]
fn the_interval_covers_the_true_share_when_tasks_differ() {
    let mut state = 1_u64;
    let mut random = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1_u64 << 53) as f64
    };
    for (tasks, bad, rest) in
        [(10, 0.3, 0.1), (30, 0.03, 0.0), (100, 0.02, 0.005), (100, 0.4, 0.2), (50, 0.0, 0.1)]
    {
        let truth = bad * 0.9 + (1.0 - bad) * rest;
        let mut task = |_| {
            let (chance, runs) = (if random() < bad { 0.9 } else { rest }, 1 + (random() * 20.0) as u64);
            ((0..runs).filter(|_| random() < chance).count() as u64, runs)
        };
        let worlds = (0..1000).map(|_| rate((0..tasks).map(&mut task)));
        let covered = worlds.filter(|rate| (rate.low..=rate.high).contains(&truth)).count();
        assert!(covered >= 930, "{covered} of 1000 with {tasks} tasks, {bad} bad");
    }
}
