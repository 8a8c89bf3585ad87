//! `#[kernel]`: a type that stands for the kernel, its PTX entry points, and the host-side
//! function that packs a call.

use crate::{
    options::Options,
    parameter::{Parameter, hidden},
};
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, GenericParam, Ident, ItemFn, Result, ReturnType, Visibility, ext::IdentExt};

pub fn expand(options: &Options, function: &ItemFn) -> Result<TokenStream> {
    check_signature(options, function)?;
    let parameters: Vec<Parameter> = (function.sig.inputs.iter().enumerate())
        .map(|(index, input)| Parameter::parse(index, input))
        .collect::<Result<_>>()?;
    let instances: Vec<TokenStream> = match options.instances.as_slice() {
        [] => vec![TokenStream::new()],
        listed => listed.iter().map(ToTokens::to_token_stream).collect(),
    };

    if crate::stands_in_for_cuda_std() {
        return untyped(options, function, &parameters);
    }

    let mut output = kernel_type(options, function, &parameters);
    output.extend(host_function(function, &parameters));
    let slot_count = parameters.iter().map(|parameter| parameter.slot_types().len()).sum();
    output.extend(instances.iter().map(|generics| entry(function, generics, slot_count)));
    Ok(output)
}

fn check_signature(options: &Options, function: &ItemFn) -> Result<()> {
    let signature = &function.sig;
    let refuse = |tokens: &dyn ToTokens, message: &str| Err(Error::new_spanned(tokens, message));
    if let ReturnType::Type(_, returned) = &signature.output {
        return refuse(returned, "a kernel returns nothing: write results through a parameter");
    }
    if let Some(keyword) = &signature.asyncness {
        return refuse(keyword, "a kernel cannot be `async`");
    }
    if let Some(lifetime) = signature.generics.lifetimes().next() {
        return refuse(lifetime, "a kernel borrows its arguments for one launch: name no lifetime");
    }
    if !signature.ident.to_string().is_ascii() {
        return refuse(&signature.ident, "PTX allows only ASCII in a kernel's name");
    }
    match (signature.generics.params.is_empty(), options.instances.first()) {
        (false, None) => refuse(
            &signature.generics,
            "list the instances to build, as in `#[kernel(instances(f32, f64))]`",
        ),
        (true, Some(instance)) => refuse(instance, "this kernel is not generic"),
        _ => Ok(()),
    }
}

fn kernel_type(options: &Options, function: &ItemFn, parameters: &[Parameter]) -> TokenStream {
    let library = crate::library();
    let (visibility, name) = (&function.vis, &function.sig.ident);
    let generics = &function.sig.generics;
    let (declared, applied, clause) = generics.split_for_impl();
    let turbofish = applied.as_turbofish();
    let unbounded = generics.params.iter().map(|parameter| match parameter {
        GenericParam::Type(parameter) => parameter.ident.to_token_stream(),
        other => other.to_token_stream(),
    });
    let type_parameters = generics.type_params().map(|parameter| &parameter.ident);

    let mut body = function.clone();
    body.vis = Visibility::Inherited;
    body.sig.ident = format_ident!("__warpsmith_{name}", span = name.span());
    body.attrs.retain(|attribute| !attribute.path().is_ident("inline"));
    let body_name = &body.sig.ident;

    let slots = hidden("slots");
    let mut next_slot = 0;
    let unpacked = parameters.iter().map(|parameter| parameter.unpack(&slots, &mut next_slot));
    let layouts = parameters.iter().map(Parameter::layout);
    let slot_types = parameters.iter().flat_map(Parameter::slot_types);
    let bounds = options.bounds();
    let summary = format!("The type that stands for the kernel [`{name}()`].");
    quote! {
        #[doc = #summary]
        #[allow(non_camel_case_types)]
        #visibility struct #name<#(#unbounded),*> {
            _generics: ::core::marker::PhantomData<fn(#(#type_parameters),*)>,
        }

        // Left for LLVM to inline, which keeps what references say about aliasing.
        #[cfg_attr(target_arch = "nvptx64", inline(never))]
        // The simulator builds `run` once for each CPU feature level, and the body must be inside.
        #[cfg_attr(not(target_arch = "nvptx64"), inline(always))]
        #[allow(clippy::too_many_arguments)]
        #body

        // SAFETY: the constants, `run` and the host function come from one parameter list.
        #[allow(unused_unsafe, clippy::needless_update)]
        unsafe impl #declared #library::Kernel for #name #applied #clause {
            const BOUNDS: #library::Bounds = #bounds;
            const LAYOUT: #library::Fingerprint =
                #library::Fingerprint::named(module_path!()) #(.with(#layouts))*;
            const SLOTS: &'static [::core::alloc::Layout] =
                &[#(::core::alloc::Layout::new::<#slot_types>()),*];

            #[inline(always)]
            unsafe fn run(#slots: *const *const u8) {
                // SAFETY: the caller passes the slots that the host function packed.
                unsafe { #body_name #turbofish(#(#unpacked),*) }
            }
        }
    }
}

fn host_function(function: &ItemFn, parameters: &[Parameter]) -> TokenStream {
    let library = crate::library();
    let (visibility, name, unsafety) = (&function.vis, &function.sig.ident, &function.sig.unsafety);
    let kept = ["doc", "allow", "deprecated"];
    let attributes = (function.attrs.iter())
        .filter(|attribute| kept.iter().any(|name| attribute.path().is_ident(name)));
    let declared = function.sig.generics.params.iter();
    let (_, applied, clause) = function.sig.generics.split_for_impl();
    let names = parameters.iter().map(|parameter| &parameter.name);
    let types = parameters.iter().map(Parameter::host_type);
    let arguments = hidden("arguments");
    let packed = parameters.iter().map(|parameter| parameter.pack(&arguments));
    quote! {
        #(#attributes)*
        #[cfg(not(target_arch = "nvptx64"))]
        #[allow(unused_mut, clippy::too_many_arguments)]
        #[inline]
        #visibility #unsafety fn #name<'launch, #(#declared),*>(#(#names: #types),*)
            -> #library::call::Call<'launch, #name #applied> #clause
        {
            let mut #arguments = #library::call::Arguments::default();
            #(#packed)*
            // SAFETY: packed in the order and with the types that `run` unpacks.
            unsafe { #library::call::Call::new(#arguments) }
        }
    }
}

/// One instance: its name, and the function that the builder turns into a PTX entry point.
fn entry(function: &ItemFn, generics: &TokenStream, slot_count: usize) -> TokenStream {
    let (library, name) = (crate::library(), &function.sig.ident);
    let symbol = symbol(name, generics);
    let described = parameter_text(function, &symbol);
    let kernel = quote!(<#name #generics as #library::Kernel>);
    let slots: Vec<Ident> = (0..slot_count).map(|index| format_ident!("slot{index}")).collect();
    let indices = 0..slot_count;
    quote! {
        // SAFETY: the entry point below has this name and runs this instance.
        unsafe impl #library::Instance for #name #generics {
            const NAME: &'static str = #symbol;
        }

        #[cfg(target_arch = "nvptx64")]
        const _: () = {
            #described

            #[unsafe(export_name = #symbol)]
            unsafe extern "C" fn __warpsmith_entry_point(#(#slots: *const u8),*) {
                // SAFETY: the builder makes each pointer refer to a parameter of its slot's layout.
                unsafe {
                    #library::declare_entry!(#kernel::BOUNDS, #kernel::LAYOUT, #(#kernel::SLOTS[#indices]),*);
                    #kernel::run([#(#slots),*].as_ptr())
                }
            }
        };
    }
}

/// Rust-CUDA's form: the function stays as it is, takes any `Copy` types, and has no typed launch.
fn untyped(options: &Options, function: &ItemFn, parameters: &[Parameter]) -> Result<TokenStream> {
    if let Some(instance) = options.instances.first() {
        let message = "generic kernels need the dependency to be named `warpsmith-std`";
        return Err(Error::new_spanned(instance, message));
    }
    let (library, name, bounds) = (crate::library(), &function.sig.ident, options.bounds());
    let symbol = name.unraw().to_string();
    let described = parameter_text(function, &symbol);
    let types: Vec<_> =
        parameters.iter().map(Parameter::untyped_slot_types).collect::<Result<_>>()?;
    let types = types.concat();
    let names: Vec<Ident> = (0..types.len()).map(|index| hidden(&format!("slot{index}"))).collect();
    let (slots, mut next_slot) = (hidden("slots"), 0);
    let unpacked =
        parameters.iter().map(|parameter| parameter.untyped_unpack(&slots, &mut next_slot));
    Ok(quote! {
        #[allow(dead_code)]
        #function

        #[cfg(target_arch = "nvptx64")]
        const _: () = {
            #described

            #[unsafe(export_name = #symbol)]
            #[allow(unused_variables)]
            unsafe extern "C" fn __warpsmith_entry_point(#(#names: *const u8),*) {
                let #slots: &[*const u8] = &[#(#names),*];
                let #slots = #slots.as_ptr();
                // SAFETY: the builder makes each pointer refer to a parameter of its slot's layout,
                // and whoever launches with plain cust vouches for the arguments.
                unsafe {
                    #library::declare_entry!(#bounds, #library::Fingerprint(0), #(#library::marker::slot_of::<#types>()),*);
                    #name(#(#unpacked),*)
                }
            }
        };
    })
}

/// A static from which the builder reads the parameter list, for `warpsmith inspect`.
fn parameter_text(function: &ItemFn, symbol: &str) -> TokenStream {
    let inputs = function.sig.inputs.iter().map(|input| input.to_token_stream().to_string());
    let words: Vec<_> =
        inputs.map(|input| input.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let spacing = [
        (" :", ":"),
        (":: ", "::"),
        ("& ", "&"),
        ("* ", "*"),
        (" <", "<"),
        ("< ", "<"),
        (" >", ">"),
    ];
    let text =
        spacing.iter().fold(words.join(", "), |text, (wide, tight)| text.replace(wide, tight));
    let (bytes, len) = (Literal::byte_string(text.as_bytes()), text.len());
    let name = format!("warpsmith_parameters_{symbol}");
    quote! {
        #[unsafe(export_name = #name)]
        static __WARPSMITH_PARAMETERS: [u8; #len] = *#bytes;
    }
}

/// `fill` with `<f32>` is `fill_f32`. A minus sign becomes `m`, so that 1 and -1 differ.
fn symbol(name: &Ident, generics: &TokenStream) -> String {
    let text = format!("{name} {generics}").replace("r#", "").replace('-', "m");
    let words = text.split(|c: char| !(c.is_alphanumeric() || c == '_'));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}
