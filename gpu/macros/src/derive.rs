//! `#[derive(DeviceCopy)]` and `#[derive(ByValue)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Data, DeriveInput, Error, Result, parse_quote, spanned::Spanned};

const FIXED_LAYOUTS: [&str; 12] =
    ["C", "transparent", "u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "isize"];

pub fn device_copy(input: DeriveInput) -> Result<TokenStream> {
    if !matches!(input.data, Data::Struct(_)) {
        let message = "only structs can derive `DeviceCopy`, because every bit pattern must be a \
                       value: derive `ByValue` to pass an enum to a kernel";
        return Err(Error::new_spanned(input.ident, message));
    }
    let library = crate::library();
    implement(input, &quote!(#library::DeviceCopy))
}

pub fn by_value(input: DeriveInput) -> Result<TokenStream> {
    let library = crate::library();
    implement(input, &quote!(#library::ByValue))
}

/// Implements a trait that has a `LAYOUT`, and that every field must have too.
fn implement(mut input: DeriveInput, trait_path: &TokenStream) -> Result<TokenStream> {
    let (library, name) = (crate::library(), &input.ident);
    if !has_fixed_layout(&input) {
        let message = "add `#[repr(C)]`, so that host and GPU lay this type out alike";
        return Err(Error::new_spanned(name, message));
    }
    let named = |name: &dyn quote::ToTokens| quote!(.with(#library::Fingerprint::named(::core::stringify!(#name))));
    let of_type = |ty: &syn::Type| quote_spanned!(ty.span()=> .with(<#ty as #trait_path>::LAYOUT));
    let parts: Vec<TokenStream> = match &input.data {
        Data::Struct(data) => (data.fields.members().zip(&data.fields))
            .flat_map(|(member, field)| {
                let offset = quote!(.with_number(::core::mem::offset_of!(Self, #member)));
                [named(&member), offset, of_type(&field.ty)]
            })
            .collect(),
        // A `repr` makes the offsets follow from the fields' own layouts.
        Data::Enum(data) => (data.variants.iter())
            .flat_map(|variant| {
                let discriminant = variant.discriminant.iter().map(|(_, value)| named(value));
                let fields = variant.fields.iter().map(|field| of_type(&field.ty));
                [named(&variant.ident)].into_iter().chain(discriminant).chain(fields)
            })
            .collect(),
        Data::Union(_) => return Err(Error::new_spanned(name, "a union cannot cross to the GPU")),
    };
    for parameter in input.generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(#trait_path));
    }
    let (parameters, arguments, clause) = input.generics.split_for_impl();
    Ok(quote! {
        // SAFETY: `LAYOUT` compiles only if every field has the trait, and covers them all.
        unsafe impl #parameters #trait_path for #name #arguments #clause {
            const LAYOUT: #library::Fingerprint =
                #library::Fingerprint::of::<Self>(::core::stringify!(#name)) #(#parts)*;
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
        .any(|token| FIXED_LAYOUTS.contains(&token.to_string().as_str()))
}
