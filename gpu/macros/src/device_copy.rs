//! `#[derive(DeviceCopy)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result, parse_quote};

pub fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let library = crate::library();
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        let message = "only structs can derive `DeviceCopy`: every bit pattern must be a value";
        return Err(Error::new_spanned(name, message));
    };
    if !has_fixed_layout(&input) {
        let message = "add `#[repr(C)]`, so that host and GPU order the fields alike";
        return Err(Error::new_spanned(name, message));
    }
    for parameter in input.generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(#library::DeviceCopy));
    }
    let (parameters, arguments, clause) = input.generics.split_for_impl();
    let members = data.fields.members();
    let types = data.fields.iter().map(|field| &field.ty);
    Ok(quote! {
        // SAFETY: `LAYOUT` compiles only if every field is `DeviceCopy`, and covers them all.
        unsafe impl #parameters #library::DeviceCopy for #name #arguments #clause {
            const LAYOUT: #library::Fingerprint = #library::Fingerprint::of::<Self>(stringify!(#name))
                #(.with_number(::core::mem::offset_of!(Self, #members))
                  .with(<#types as #library::DeviceCopy>::LAYOUT))*;
        }
    })
}

fn has_fixed_layout(input: &DeriveInput) -> bool {
    input
        .attrs
        .iter()
        .filter_map(|attribute| attribute.meta.require_list().ok())
        .filter(|list| list.path.is_ident("repr"))
        .flat_map(|list| list.tokens.clone())
        .any(|token| matches!(token.to_string().as_str(), "C" | "transparent"))
}
