//! The `#[kernel]` attribute and the derives that `warpsmith-std` re-exports and documents.

mod device_copy;
mod kernel;
mod options;
mod parameter;

use proc_macro::TokenStream;
use syn::parse_macro_input;

/// Makes a function a GPU kernel.
#[proc_macro_attribute]
pub fn kernel(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let mut options = options::Options::default();
    let parser = syn::meta::parser(|meta| options.parse(&meta));
    parse_macro_input!(attribute with parser);
    let function = parse_macro_input!(item);
    kernel::expand(&options, &function).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lets a `#[repr(C)]` struct of `DeviceCopy` fields cross to the GPU.
#[proc_macro_derive(DeviceCopy)]
pub fn device_copy(item: TokenStream) -> TokenStream {
    let input = parse_macro_input!(item);
    device_copy::expand(input).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The path of the device library as the crate being compiled knows it.
fn library() -> proc_macro2::TokenStream {
    quote::quote!(::warpsmith_std)
}
