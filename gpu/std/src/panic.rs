//! What a panic does on the GPU.

#[panic_handler]
fn stop_the_launch(_: &core::panic::PanicInfo<'_>) -> ! {
    crate::leaf::thread::trap()
}
