//! The arguments of `#[kernel(..)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{
    AngleBracketedGenericArguments, Error, Expr, Ident, Result, Token, Type, meta::ParseNestedMeta,
    parenthesized, parse::ParseStream, parse_quote,
};

#[derive(Default)]
pub struct Options {
    /// Fields of `Bounds` with their values.
    bounds: Vec<(Ident, TokenStream)>,
    pub instances: Vec<AngleBracketedGenericArguments>,
}

impl Options {
    pub fn parse(&mut self, meta: &ParseNestedMeta<'_>) -> Result<()> {
        let library = crate::library();
        let key = meta.path.require_ident()?.clone();
        let value = match key.to_string().as_str() {
            "instances" => {
                let list;
                parenthesized!(list in meta.input);
                self.instances.extend(list.parse_terminated(parse_instance, Token![,])?);
                return Ok(());
            }
            "block" => block_size(meta.value()?.parse()?)?,
            "arch" => {
                let variant: Ident = meta.value()?.parse()?;
                quote!(#library::Arch::#variant)
            }
            "max_threads" | "min_blocks" | "cluster" | "shared_bytes" => {
                meta.value()?.parse::<Expr>()?.into_token_stream()
            }
            _ => {
                return Err(meta.error(
                    "expected `block`, `max_threads`, `min_blocks`, `cluster`, `shared_bytes`, \
                     `arch` or `instances`",
                ));
            }
        };
        self.bounds.push((key, value));
        Ok(())
    }

    /// A constant expression of type `Bounds`.
    pub fn bounds(&self) -> TokenStream {
        let library = crate::library();
        let fields = self.bounds.iter().map(|(key, value)| quote!(#key: #value));
        quote!(#library::Bounds { #(#fields,)* ..#library::Bounds::NONE })
    }
}

/// `<A, 4>`, or a lone type as short for `<A>`.
fn parse_instance(input: ParseStream<'_>) -> Result<AngleBracketedGenericArguments> {
    if input.peek(Token![<]) {
        return input.parse();
    }
    let only: Type = input.parse()?;
    Ok(parse_quote!(<#only>))
}

fn block_size(size: Expr) -> Result<TokenStream> {
    let library = crate::library();
    let mut sides: Vec<Expr> = match &size {
        Expr::Tuple(tuple) => tuple.elems.iter().cloned().collect(),
        _ => vec![size.clone()],
    };
    if sides.len() > 3 {
        return Err(Error::new_spanned(size, "a block has at most three dimensions"));
    }
    sides.resize(3, parse_quote!(1));
    Ok(quote!(::core::option::Option::Some(#library::Dim3::new(#(#sides),*))))
}
