//! `#[address_space(..)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Ident, ItemStatic, Result};

pub fn expand(space: &Ident, item: &ItemStatic) -> Result<TokenStream> {
    let refuse = |message| Err(Error::new_spanned(space, message));
    match space.to_string().as_str() {
        "global" => Ok(quote!(#item)),
        // The builder moves what is in this section.
        "shared" if crate::stands_in_for_cuda_std() => Ok(quote! {
            #[cfg_attr(target_arch = "nvptx64", unsafe(link_section = "warpsmith.shared"))]
            #item
        }),
        "shared" => refuse(
            "the simulator cannot give each block its own copy of a static: use `shared!` or \
             `shared_array!`",
        ),
        _ => refuse("only `shared` and `global` are supported: a plain `static` is read-only"),
    }
}
