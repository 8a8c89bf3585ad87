//! What writing a kernel in safe Rust costs: typed launches beside plain cust, checked indexing
//! beside raw pointers, and the n-body kernel beside CUDA C++. It needs a GPU.

use anyhow::{Result, ensure};
use cust::{launch, module::Module, stream::Stream};
use gallery::{
    Kernels,
    nbody::{TIME_STEP, cloud},
};
use gallery_kernels::{nbody, twins};
use std::{fs, mem::ManuallyDrop, process::Command, rc::Rc, time::Duration};
use warpsmith::{
    Buffer, Device, Embedded,
    bench::{Case, Contest, Rig, Work, heading},
};
use warpsmith_std::glam::{Vec3, Vec4};

const BUDGET: Duration = Duration::from_millis(300);

fn main() -> Result<()> {
    let device = Device::new()?;
    if device.is_simulator() {
        eprintln!("skipped: these benchmarks need a GPU");
        return Ok(());
    }
    eprintln!("timing {}", device.info());
    let cubin = compile_peer(device.info().capability)?.map(Rc::from);
    let rig = Rig::new(device, &[], 0)?;
    let mut cases = vec![typed_launch()];
    cases.extend([1 << 20, 1 << 26].into_iter().flat_map(|len| [saxpy(len), stencil(len)]));
    cases.extend([1 << 14, 100_000, 1 << 18].map(|count| n_body(count, cubin.clone())));
    println!("{}", heading());
    cases.iter().try_for_each(|case| rig.run(case, BUDGET).map(|record| println!("{record}")))
}

/// The C++ kernel, if nvcc is installed. `-ftz` makes its `rsqrtf` the same as `fast::rsqrt`.
fn compile_peer(capability: u32) -> Result<Option<Vec<u8>>> {
    let Ok(nvcc) = which::which("nvcc") else { return Ok(None) };
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("nbody.cu"), include_str!("nbody.cu"))?;
    let arguments = ["-O3", "-ftz=true", "-cubin", &format!("-arch=sm_{capability}"), "nbody.cu"];
    ensure!(
        Command::new(nvcc).current_dir(&folder).args(arguments).status()?.success(),
        "nvcc failed"
    );
    Ok(Some(fs::read(folder.path().join("nbody.cubin"))?))
}

/// The device's own stream, so that both sides are timed alike.
fn cust_stream(device: &Device) -> Result<ManuallyDrop<Stream>> {
    device.make_current()?;
    // SAFETY: cust's stream is only its handle, and this one is never destroyed.
    Ok(ManuallyDrop::new(unsafe {
        std::mem::transmute::<*mut std::ffi::c_void, Stream>(device.as_raw())
    }))
}

/// Many launches of a kernel that has almost nothing to do.
fn typed_launch() -> Case {
    const LEN: usize = 256;
    const LAUNCHES: usize = 100;
    let work = Work::Bytes(12 * LEN * LAUNCHES);
    let case = Case::new("100_launches", "f32", &[LEN], work, "plain cust", |rig| {
        let (device, module) = (&rig.device, rig.device.load(Kernels)?);
        let mut builds =
            Kernels::ptx().filter(|&(name, arch, _)| (name, arch) == ("saxpy", module.arch()));
        let stream = cust_stream(device)?;
        let raw_module = Box::leak(Box::new(Module::from_ptx(builds.next().unwrap().2, &[])?));
        let function = raw_module.get_function("saxpy")?;
        let (x, y) = (device.upload(&[1.0_f32; LEN])?, device.zeros::<f32>(LEN)?);
        let raw = [x.view().as_ptr().addr(), y.view().as_ptr().addr()];
        Ok(Contest::new(
            (y, 0),
            move |(y, launches)| {
                *launches += LAUNCHES;
                Ok((0..LAUNCHES)
                    .try_for_each(|_| module.launch(LEN, twins::saxpy(1.0, &x, &mut *y)))?)
            },
            Some(move |(_, launches): &mut (_, usize)| {
                *launches += LAUNCHES;
                let stream = &*stream;
                for _ in 0..LAUNCHES {
                    // SAFETY: these are the kernel's slots, and the contest keeps both buffers.
                    unsafe {
                        launch!(function<<<1, LEN as u32, 0, stream>>>(1.0_f32, raw[0], LEN, [raw[1], LEN]))?
                    };
                }
                Ok(())
            }),
            |(y, launches)| {
                ensure!(device.download(&*y)? == [*launches as f32; LEN], "a launch was lost");
                Ok(())
            },
        ))
    });
    case.on_host_clock()
}

fn saxpy(len: usize) -> Case {
    Case::new("safe_saxpy", "f32", &[len], Work::Bytes(12 * len), "raw pointers", move |rig| {
        let (device, module) = (&rig.device, rig.device.load(Kernels)?);
        Ok(Contest::new(
            (module, rig.random::<f32>(len)?, device.zeros::<f32>(len)?),
            move |(module, x, y)| Ok(module.launch(len, twins::saxpy(2.0, &x.buffer, y))?),
            Some(move |(module, x, y): &mut State| {
                // SAFETY: both have `len` elements, and the launch has one dimension.
                Ok(module.launch(len, unsafe { twins::raw_saxpy(2.0, &x.buffer, y, len) })?)
            }),
            move |(module, x, y)| {
                device.set_bytes(&mut *y, 0)?;
                module.launch(len, twins::saxpy(2.0, &x.buffer, &mut *y))?;
                // SAFETY: as above.
                module.launch(len, unsafe { twins::raw_saxpy(2.0, &x.buffer, &mut *y, len) })?;
                expect(device.download(&*y)?, |index| 4.0 * x.at(index) as f32)
            },
        ))
    })
}

type State = (warpsmith::Module<Kernels>, warpsmith::bench::Random<f32>, Buffer<f32>);

fn stencil(len: usize) -> Case {
    Case::new("safe_stencil", "f32", &[len], Work::Bytes(8 * len), "raw pointers", move |rig| {
        let safe = move |(module, x, out): &mut State| {
            Ok(module.launch(len, twins::stencil(&x.buffer, out))?)
        };
        let raw = move |(module, x, out): &mut State| {
            // SAFETY: `x` is two longer than `out`, and the launch has one dimension.
            Ok(module.launch(len, unsafe { twins::raw_stencil(&x.buffer, out, len) })?)
        };
        let state = (rig.device.load(Kernels)?, rig.random(len + 2)?, rig.poisoned(len)?);
        Ok(Contest::new(state, safe, Some(raw), move |state| {
            for side in [&safe as &dyn Fn(&mut State) -> Result<()>, &raw] {
                state.2 = rig.poisoned(len)?;
                side(state)?;
                let x = |index| state.1.at(index) as f32;
                expect(rig.device.download(&state.2)?, |index| {
                    x(index) + x(index + 1) + x(index + 2)
                })?;
            }
            Ok(())
        }))
    })
}

fn expect(results: Vec<f32>, expected: impl Fn(usize) -> f32) -> Result<()> {
    let wrong = results.iter().enumerate().find(|&(index, &got)| got != expected(index));
    ensure!(wrong.is_none(), "wrong element: {wrong:?}");
    Ok(())
}

fn n_body(count: usize, cubin: Option<Rc<[u8]>>) -> Case {
    const FLOPS_PER_PAIR: usize = 20;
    let work = Work::Flops(FLOPS_PER_PAIR * count * count);
    Case::new("nbody", "f32", &[count], work, "CUDA C++", move |rig| {
        let (device, module, stream) =
            (&rig.device, rig.device.load(Kernels)?, cust_stream(&rig.device)?);
        let bodies = Rc::new(device.upload(&cloud(count))?);
        let start = bodies.view().as_ptr().addr();
        let peer_module = cubin.as_ref().map(|cubin| Module::from_cubin(cubin, &[])).transpose()?;
        let peer_function = peer_module
            .map(|module| Box::leak(Box::new(module)).get_function("step"))
            .transpose()?;
        let fresh = move || anyhow::Ok((device.zeros::<Vec3>(count)?, rig.poisoned(count)?));
        let ours = Rc::new(move |(velocities, moved): &mut (_, _)| {
            anyhow::Ok(module.launch(count, nbody::step(TIME_STEP, &*bodies, velocities, moved))?)
        });
        let peer = peer_function.map(|function| {
            Rc::new(move |(velocities, moved): &mut (Buffer<Vec3>, Buffer<Vec4>)| {
                let (stream, blocks) = (&*stream, count.div_ceil(nbody::TILE) as u32);
                let (velocities, moved) =
                    (device.lend_mut(velocities)?.addr(), device.lend_mut(moved)?.addr());
                // SAFETY: these are the C++ kernel's parameters, and each array has `count` elements.
                unsafe {
                    launch!(function<<<blocks, nbody::TILE as u32, 0, stream>>>(
                        TIME_STEP, nbody::SOFTENING, count as i32, start, velocities, moved
                    ))?;
                }
                anyhow::Ok(())
            })
        });
        let sides = (ours.clone(), peer.clone());
        Ok(Contest::new(
            fresh()?,
            move |state| ours(state),
            peer.map(|peer| move |state: &mut _| peer(state)),
            move |_| {
                let (mut in_rust, mut in_cpp) = (fresh()?, fresh()?);
                let Some(peer) = &sides.1 else { return Ok(()) };
                sides.0(&mut in_rust).and_then(|()| peer(&mut in_cpp))?;
                let (got, expected) = (device.download(&in_rust.0)?, device.download(&in_cpp.0)?);
                let agree =
                    got.iter().zip(expected).all(|(got, expected)| got.abs_diff_eq(expected, 1e-7));
                ensure!(agree && got[0] != Vec3::ZERO, "Rust and C++ disagree");
                Ok(())
            },
        ))
    })
}
