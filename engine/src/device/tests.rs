//! The devices that have drivers. These tests fail where there is no OpenCL or wgpu device.

use super::testing::*;
use super::*;
use crate::ir::{BinaryOp, Constant, DType, Expr, Language, Origin, Space, Ty};

const OPENCL: &str = "kernel void scale(global const int *x, global int *y, int by, int plus) {
    y[get_global_id(0)] = x[get_global_id(0)] * by + plus;
}";

const WGSL: &str = "@group(0) @binding(1) var<storage, read> x: array<i32>;
@group(0) @binding(2) var<storage, read_write> y: array<i32>;
struct Scalars { by: i32, plus: i32 }
@group(1) @binding(0) var<uniform> scalars: Scalars;
@compute @workgroup_size(4) fn scale(@builtin(global_invocation_id) id: vec3u) {
    y[id.x] = x[id.x] * scalars.by + scalars.plus;
}";

const BACKENDS: [(&str, Language, &str); 2] =
    [("opencl", Language::OpenCl, OPENCL), ("wgpu", Language::Wgsl, WGSL)];

fn build(
    device: &mut dyn Device,
    language: Language,
    text: &str,
    threads: u32,
) -> Result<Built, DeviceError> {
    let mut module = module([threads, 1, 1], [2, 1, 1]);
    let [_, x, y] = [(); 3].map(|()| add_array(&mut module, Space::Global, DType::I32, &[8]));
    let [by, plus] = [3, 4].map(|at| {
        let origin = Origin::Argument(at);
        let id = module.constants.add(Constant {
            name: "c".into(),
            ty: Ty::I32,
            origin,
            known: None,
            span: crate::diagnostic::Span::NONE,
        });
        module.constant(id)
    });
    let value = Expr::load(place(x, thread_id()), Ty::I32).binary(BinaryOp::Mul, by);
    module.kernels[0].body = vec![store(y, thread_id(), value.binary(BinaryOp::Add, plus))];
    let entry_points = vec!["scale".into()];
    let source = Source { language, text: text.into(), script_lines: Vec::new(), entry_points };
    device.build(Code { module: &module, source: Some(&source) })
}

fn assert_scales(device: &mut dyn Device, program: ProgramId) {
    let memory = device.memory().unwrap();
    let buffers = [(); 2].map(|()| memory.allocate(32).unwrap());
    memory.upload(buffers[0], 0, bytemuck::cast_slice(&[0, 1, 2, 3, 4, 5, 6, 7])).unwrap();
    let (arrays, scalars) = (buffers.map(Memory::Device).into(), &[-2, 1].map(Literal::I32));
    device.launch(program, Launch { kernel: 0, blocks: [2, 1, 1], arrays, scalars }).unwrap();
    let (memory, mut y) = (device.memory().unwrap(), [0; 8]);
    memory.mark().unwrap();
    let stamps = memory.finish().unwrap();
    let [Some(kernel), Some(mark)] = &stamps[..] else { panic!("{stamps:?}") };
    assert!(kernel.start < kernel.end && kernel.end <= mark.end && memory.is_idle(), "{stamps:?}");
    memory.download(buffers[1], 0, bytemuck::cast_slice_mut(&mut y)).unwrap();
    assert_eq!(y, [1, -1, -3, -5, -7, -9, -11, -13]);
    buffers.into_iter().for_each(|buffer| memory.release(buffer));
}

#[test]
fn a_program_runs_from_source_from_memory_and_from_disk() {
    for (id, language, text) in BACKENDS {
        let folder = tempfile::tempdir().unwrap();
        let mut uses = Vec::new();
        for _ in 0..2 {
            let mut device =
                Devices::with_cache_folder(Some(folder.path().into())).open(id).unwrap();
            for _ in 0..2 {
                let built = build(&mut *device, language, text, 4).unwrap();
                assert_scales(&mut *device, built.program);
                uses.push(built.cache);
            }
        }
        // Not every wgpu driver gives out what it has built.
        let is_kept = id == "opencl" || folder.path().read_dir().unwrap().count() > 0;
        let reopened = if is_kept { CacheUse::Disk } else { CacheUse::Miss };
        assert_eq!(uses, [CacheUse::Miss, CacheUse::Memory, reopened, CacheUse::Memory], "{id}");
    }
}

#[test]
fn failures_are_explained_and_leave_the_device_usable() {
    for (id, language, text) in BACKENDS {
        let mut device = Devices::with_cache_folder(None).open(id).unwrap();
        match build(&mut *device, language, &text.replace("= x[", "= misspelt["), 4) {
            Err(DeviceError::Build { log }) => assert!(log.contains("misspelt"), "{log}"),
            _ => panic!("{id} gave no build log"),
        }
        let refusal = device.memory().unwrap().allocate(1 << 50).unwrap_err().to_string();
        assert!(refusal.contains("could not allocate"), "{refusal}");
        let built = build(&mut *device, language, text, 4).unwrap();
        assert_scales(&mut *device, built.program);
    }
}

#[test]
fn a_block_over_an_opencl_kernels_own_limit_is_refused() {
    let mut device = Devices::with_cache_folder(None).open("opencl").unwrap();
    let built = build(&mut *device, Language::OpenCl, OPENCL, 1 << 20).unwrap();
    let buffers = [(); 2].map(|()| device.memory().unwrap().allocate(4 << 20).unwrap());
    let (arrays, scalars) = (buffers.map(Memory::Device).into(), &[0, 0].map(Literal::I32));
    let launch = Launch { kernel: 0, blocks: [1; 3], arrays, scalars };
    let refusal = device.launch(built.program, launch).unwrap_err().to_string();
    assert!(refusal.contains("blocks of 1048576 threads"), "{refusal}");
}

#[test]
fn large_arrays_come_back_whole() {
    let words: Vec<u64> = (0..(20 << 17) + 1).collect();
    for (id, ..) in BACKENDS {
        let mut device = Devices::with_cache_folder(None).open(id).unwrap();
        let (memory, mut back) = (device.memory().unwrap(), vec![0_u64; words.len()]);
        let buffer = memory.allocate(words.len() * 8).unwrap();
        memory.upload(buffer, 0, bytemuck::cast_slice(&words)).unwrap();
        memory.download(buffer, 0, bytemuck::cast_slice_mut(&mut back)).unwrap();
        assert!(back == words, "{id}");
    }
}
