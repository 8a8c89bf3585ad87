//! How one kernel parameter travels from the host's call to the kernel's body.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Error, FnArg, Ident, Pat, Result, Type, ext::IdentExt, spanned::Spanned};

pub struct Parameter {
    pub name: Ident,
    passing: Passing,
    /// The type that implements `ByValue` or `Param`: for a reference, what it points to.
    ty: Type,
}

enum Passing {
    Value,
    Pointer,
    /// Two PTX parameters, address and length, which is how plain cust passes a slice.
    Slice,
    Shared,
    Exclusive,
}

impl Parameter {
    pub fn parse(index: usize, input: &FnArg) -> Result<Self> {
        let FnArg::Typed(input) = input else {
            return Err(Error::new_spanned(input, "a kernel cannot take `self`"));
        };
        let name = match &*input.pat {
            Pat::Ident(pattern) => pattern.ident.clone(),
            _ => format_ident!("argument{index}"),
        };
        let (passing, ty) = match ungrouped(&input.ty) {
            Type::Reference(reference) => {
                if let Some(lifetime) = &reference.lifetime {
                    let message = "a kernel borrows its arguments for one launch: name no lifetime";
                    return Err(Error::new_spanned(lifetime, message));
                }
                let passing = match (ungrouped(&reference.elem), reference.mutability) {
                    (Type::Slice(_), Some(_)) => {
                        let message = "every thread would hold the same `&mut [T]`: take \
                                       `&mut Out<T>`, `&mut Sink<T>` or `&[Atomic<T>]`";
                        return Err(Error::new_spanned(reference, message));
                    }
                    (Type::Slice(_), None) => Passing::Slice,
                    (_, None) => Passing::Shared,
                    (_, Some(_)) => Passing::Exclusive,
                };
                (passing, &*reference.elem)
            }
            pointer @ Type::Ptr(_) => (Passing::Pointer, pointer),
            value => (Passing::Value, value),
        };
        Ok(Self { name, passing, ty: ty.clone() })
    }

    /// The type of each PTX parameter that carries this one.
    pub fn slot_types(&self) -> Vec<TokenStream> {
        let (library, ty) = (crate::library(), &self.ty);
        match self.passing {
            Passing::Value | Passing::Pointer => vec![quote!(#ty)],
            Passing::Slice => vec![quote!(*mut u8), quote!(usize)],
            Passing::Shared | Passing::Exclusive => {
                vec![quote!(<#ty as #library::param::Param>::Raw)]
            }
        }
    }

    /// A constant `Fingerprint` of the type.
    pub fn layout(&self) -> TokenStream {
        let (library, ty) = (crate::library(), &self.ty);
        let owner = match self.passing {
            Passing::Value => quote!(ByValue),
            _ => quote!(Param),
        };
        quote_spanned!(ty.span()=> <#ty as #library::param::#owner>::LAYOUT)
    }

    /// What the host-side function accepts.
    pub fn host_type(&self) -> TokenStream {
        let (library, ty) = (crate::library(), &self.ty);
        match self.passing {
            Passing::Value => quote!(#ty),
            _ => quote!(impl #library::call::Arg<'launch, #ty>),
        }
    }

    /// A host-side statement that appends the argument to `arguments`.
    pub fn pack(&self, arguments: &Ident) -> TokenStream {
        let (name, ty, label) = (&self.name, &self.ty, self.name.unraw().to_string());
        match self.passing {
            Passing::Value => quote!(#arguments.push_value(#name);),
            Passing::Slice => quote!(#arguments.push_slice::<#ty>(#label, #name);),
            _ => quote!(#arguments.push::<#ty>(#label, #name);),
        }
    }

    /// An unsafe device-side expression that rebuilds the argument from the next of `slots`.
    pub fn unpack(&self, slots: &Ident, next_slot: &mut usize) -> TokenStream {
        let (library, ty) = (crate::library(), &self.ty);
        let (first, second) = (*next_slot, *next_slot + 1);
        *next_slot += self.slot_types().len();
        let slot = quote!(#slots.add(#first).read());
        match self.passing {
            Passing::Value | Passing::Pointer => quote!(#slot.cast::<#ty>().read()),
            Passing::Slice => quote!(#library::param::slice(#slot, #slots.add(#second).read())),
            Passing::Shared => {
                quote_spanned!(ty.span()=> <#ty as #library::param::ByRef>::borrow(&*#slot.cast()))
            }
            Passing::Exclusive => {
                quote_spanned!(ty.span()=> &mut #library::param::own::<#ty>(#slot))
            }
        }
    }

    /// The type of each PTX parameter when the host packs them itself, as with plain cust.
    pub fn untyped_slot_types(&self) -> Result<Vec<TokenStream>> {
        match self.passing {
            Passing::Exclusive => {
                let message = "every thread would hold the same `&mut`: take a raw pointer, or \
                               name the dependency `warpsmith-std` for safe outputs";
                Err(Error::new_spanned(&self.ty, message))
            }
            Passing::Shared => Ok(vec![quote!(*const u8)]),
            _ => Ok(self.slot_types()),
        }
    }

    /// As [`Self::unpack`], for those slots.
    pub fn untyped_unpack(&self, slots: &Ident, next_slot: &mut usize) -> TokenStream {
        let (ty, first) = (&self.ty, *next_slot);
        let typed = self.unpack(slots, next_slot);
        match self.passing {
            Passing::Shared => quote!(#slots.add(#first).read().cast::<&#ty>().read()),
            _ => typed,
        }
    }
}

/// A name that cannot clash with the user's.
pub fn hidden(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// Looks through the invisible parentheses that `macro_rules!` puts around a type.
fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        _ => ty,
    }
}
