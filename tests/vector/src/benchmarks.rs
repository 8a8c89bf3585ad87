//! The benchmark framework. No time is asserted on.

use serde_json::json;
use std::{fs, time::Duration};
use warpsmith::{
    Device, Result,
    bench::{self, Case, Contest, Plan, Rig, Work},
};

const PLAN: Plan = Plan { simulated: true, full: false, seed: 1 };

pub fn cases_run_and_report(_: &Device) -> Result<()> {
    let mut cases = bench::cases(&PLAN);
    cases.retain(|case| !case.op.contains("matmul"));
    let rig = Rig::new(Device::cpu()?, &cases, PLAN.seed).unwrap();
    for case in &cases {
        let outcome = case.prepare(&rig).and_then(|mut contest| contest.verify(&rig));
        outcome.unwrap_or_else(|error| panic!("{}: {error:#}", case.name()));
    }

    let sum = cases.iter().find(|case| case.name() == "sum/f32/65536").unwrap();
    let mut record = rig.run(sum, Duration::ZERO).unwrap();
    assert!(record.to_string().contains("missing"), "{record}");
    let expected = json!({
        "op": "sum", "dtype": "f32", "shape": [65_536],
        "ours_us": record.ours_us, "peer": "CUB", "peer_us": null,
    });
    assert_eq!(serde_json::to_value(&record).unwrap(), expected);

    let chart = tempfile::NamedTempFile::new().unwrap();
    assert!(bench::plot(std::slice::from_ref(&record), "", chart.path()).is_err());
    record.peer_us = Some(2.0 * record.ours_us);
    bench::plot(&[record], "<GPU>", chart.path()).unwrap();
    let svg = fs::read_to_string(chart.path()).unwrap();
    assert!(svg.contains("sum f32 against CUB") && svg.contains("&lt;GPU&gt;"), "{svg}");
    Ok(())
}

pub fn a_wrong_output_fails(device: &Device) -> Result<()> {
    let case = Case::new("idle", "f32", &[1], Work::Bytes(4), "nobody", |rig| {
        let check = |out: &mut warpsmith::Buffer<f32>| match rig.device.download(&*out)?[0] {
            value if value.is_nan() => Err(std::io::Error::other("still poisoned").into()),
            _ => Ok(()),
        };
        Ok(Contest::new(rig.poisoned(1)?, |_| Ok(()), Some(|_: &mut _| Ok(())), check))
    });
    let rig = Rig::new(device.clone(), &[], 0).unwrap();
    let message = format!("{:#}", rig.run(&case, Duration::ZERO).unwrap_err());
    assert!(message.contains("idle/f32/1") && message.contains("still poisoned"), "{message}");
    Ok(())
}
