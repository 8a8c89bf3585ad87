//! The `#[kernel]` attribute and the derives that `warpsmith-std` re-exports and documents.

mod address_space;
mod derive;
mod kernel;
mod options;
mod parameter;

use proc_macro::TokenStream;
use proc_macro_crate::FoundCrate;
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
    derive::device_copy(input).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lets a kernel take an enum or struct by value, if it has a `repr` and its fields are `ByValue`.
#[proc_macro_derive(ByValue)]
pub fn by_value(item: TokenStream) -> TokenStream {
    let input = parse_macro_input!(item);
    derive::by_value(input).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Rust-CUDA's way to put a static in `shared` or `global` memory.
#[proc_macro_attribute]
pub fn address_space(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let (space, item) = (parse_macro_input!(attribute), parse_macro_input!(item));
    address_space::expand(&space, &item).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The name under which the crate being compiled depends on the device library.
fn library_name() -> String {
    match proc_macro_crate::crate_name("warpsmith-std") {
        Ok(FoundCrate::Name(name)) => name,
        // The library itself, which has an `extern crate self`.
        _ => "warpsmith_std".to_owned(),
    }
}

fn library() -> proc_macro2::TokenStream {
    let name = quote::format_ident!("{}", library_name());
    quote::quote!(::#name)
}

fn stands_in_for_cuda_std() -> bool {
    library_name() == "cuda_std"
}
