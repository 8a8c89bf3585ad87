//! The vector cases.

use super::{Case, Contest, Plan, Rig, Work};
use anyhow::{Result, ensure};

pub fn cases(plan: &Plan) -> Vec<Case> {
    let case = |len: usize| {
        Case::new("fill", "f32", &[len], Work::Bytes(4 * len), "Thrust", move |rig| fill(rig, len))
    };
    [10, if plan.simulated { 16 } else { 28 }].map(|exponent| case(1 << exponent)).into()
}

fn fill(rig: &Rig, len: usize) -> Result<Contest<'_>> {
    let (device, mut theirs) = (&rig.device, rig.poisoned::<f32>(len)?);
    let peer = rig.cub("f32").map(|cub| cub.function("fill")).transpose()?;
    Ok(Contest::new(
        rig.poisoned::<f32>(len)?,
        |out| Ok(device.fill(out, 0.0, 1.0)?),
        peer.map(|peer| {
            move |_: &mut _| {
                let out = theirs.view_mut().as_mut_ptr().cast();
                // SAFETY: a fill reads nothing, and the rig waits for it before `theirs` is dropped.
                unsafe { peer.queue([std::ptr::null(); 2], out, [1, len]) }
            }
        }),
        move |out| {
            let last = device.download(out.slice(len - 1..))?[0];
            ensure!(last == (len - 1) as f32, "the last element is {last}");
            Ok(())
        },
    ))
}
