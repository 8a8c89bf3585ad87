fn main() {
    warpsmith_build::Builder::new("kernels").embed();
}
