use std::thread;

use opdock::{Code, DType, Op, Plugin, Prepared, Shape, Tensor, Value, ValueType, View, ViewMut};

use crate::support::{fixture, fixture_path, refused, vector};

fn text(prepared: &Prepared) -> String {
    String::from_utf8(prepared.run(&[]).unwrap().to_vec().unwrap()).unwrap()
}

#[test]
fn sobel_matches_a_plain_loop() {
    let (height, width) = (13, 17);
    let pixels: Vec<u8> = (0..height * width).map(|at| (at * at % 251) as u8).collect();
    let at = |y: i32, x: i32| {
        i16::from(pixels[(y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize])
    };
    let column = |y, x| at(y - 1, x) + 2 * at(y, x) + at(y + 1, x);
    let gradient = |at| column(at / width, at % width + 1) - column(at / width, at % width - 1);
    let expected: Vec<i16> = (0..height * width).map(gradient).collect();

    let sobel = Prepared::new("image.sobel", "output=dx border=replicate").unwrap();
    let image = View::new(&pixels, &[13, 17]).unwrap();
    assert_eq!(sobel.run(&[&image]).unwrap().as_slice::<i16>().unwrap(), expected);
    let mut given = vec![0i16; pixels.len()];
    sobel.run_into(&[&image], &mut [&mut ViewMut::new(&mut given, &[13, 17]).unwrap()]).unwrap();
    assert_eq!(given, expected);
    let shape = Shape::new(DType::INT16, &[13, 17]).unwrap();
    assert_eq!(sobel.call().infer(&[&image]).unwrap(), [Some(shape)]);
}

#[test]
fn errors_carry_the_runtime_s_code_and_message() {
    refused(Op::find("image.sobol"), Code::NotFound, "image.sobel");
    refused(Op::find("a\0b"), Code::Value, "zero byte");
    refused(Prepared::new("image.sobel", "border=wrap"), Code::Value, "'wrap'");
    let gray = Prepared::new("image.gray", "").unwrap();
    let image = View::new(&[0u8; 5], &[1, 1, 5]).unwrap();
    refused(gray.run(&[&image]), Code::Value, "image.gray: input 'x' has 5 channels");
    refused(gray.run(&[]), Code::Type, "got 0 inputs");
    refused(gray.run(&[&View::ABSENT]), Code::Type, "missing");
    let copy = Prepared::new("core.copy", "").unwrap();
    refused(copy.run_into(&[&image], &mut [&mut vector(&[0u8; 4])]), Code::Value, "expected");
    refused(copy.run_into(&[&image], &mut []), Code::Type, "core.copy");
    // SAFETY: there is no code to run.
    refused(unsafe { Plugin::load("/no/such.so") }, Code::NotFound, "/no/such.so");
}

#[test]
fn attributes_arrive_from_defaults_text_and_values() {
    let defaults = fixture("echo", "count=1");
    assert_eq!(text(&defaults), r#"true 1 1e-7 "two words" float16 [3, -4] [0.5, 1.0] None"#);
    assert_eq!(defaults.attr("size").unwrap(), Value::Ints(&[3, -4]));
    assert_eq!(defaults.attr("label").unwrap(), Value::None);
    refused(defaults.attr("colour"), Code::NotFound, "'colour'");

    let values = [
        ("flag", false.into()),
        ("count", 200.into()),
        ("ratio", 0.25.into()),
        ("mode", "one".into()),
        ("dtype", DType::INT8.into()),
        ("size", (&[9]).into()),
        ("mean", (&[2.0, 3.0, 4.0]).into()),
        ("label", Some("é \"x\"").into()),
    ];
    let expected = r#"false 200 0.25 "one" int8 [9] [2.0, 3.0, 4.0] Some("é \"x\"")"#;
    assert_eq!(text(&defaults.op().prepare_values(&values, None).unwrap()), expected);
    let words = r#"flag=false count=200 ratio=.25 mode=one dtype=int8 size=9 mean=2,3,4
                   label="é \"x\"""#;
    assert_eq!(text(&fixture("echo", words)), expected);

    let prepare = |value| defaults.op().prepare_values(&[("count", value)], None);
    refused(prepare(1000.into()), Code::Value, "0 to 999");
    refused(prepare("many".into()), Code::Type, "an integer");
    refused(prepare(Value::None), Code::Type, "missing");
    refused(prepare(256.into()).unwrap().run(&[]), Code::Value, "expected u8");
}

#[test]
fn a_variable_attribute_is_also_an_input() {
    let echo = fixture("echo", "count=1");
    assert_eq!((echo.op().input_index("ratio"), echo.op().input_index("count")), (Some(0), None));
    assert!(echo.op().info().attrs[2].is_variable);
    let printed = echo.run(&[&vector(&[0.25_f32])]).unwrap().to_vec().unwrap();
    assert!(String::from_utf8(printed).unwrap().starts_with("true 1 0.25 "));
    refused(echo.run(&[&vector(&[f32::NAN])]), Code::Value, "expected a finite number");
}

#[test]
fn descriptions_say_what_was_declared() {
    let echo = fixture("echo", "count=1").op().info();
    assert_eq!(
        (&*echo.name, &*echo.doc, echo.version),
        ("fixture.echo", "Prints its attributes.", 3)
    );
    assert_eq!((&*echo.plugin.name, &*echo.plugin.version), ("fixture", "2.3.4"));
    assert_eq!(echo.plugin.path, fixture_path().canonicalize().unwrap());
    assert_eq!((echo.absolute_tolerance, echo.relative_tolerance), (0.25, 0.5));
    assert_eq!((echo.integer_tolerance, &*echo.examples[0].attrs), (2, "count=1"));
    assert!(echo.outputs[0].is_host && !echo.is_random);
    let [_, count, _, mode, _, size, mean, label] = &echo.attrs[..] else { panic!("{echo:?}") };
    assert_eq!((count.value_type, &count.default), (Some(ValueType::Int), &None));
    assert_eq!((&*count.doc, count.range.clone()), ("How many.", Some(0.0..=999.0)));
    assert_eq!(mode.choices, ["one", "two words"]);
    assert_eq!((size.count.clone(), mean.count.clone()), (1..=2, 0..=usize::MAX));
    assert!(label.is_optional && !count.is_optional);

    let select = fixture("select", "").op().info();
    let mask = &select.inputs[1];
    assert_eq!((mask.like.as_deref(), mask.is_optional, &*mask.doc), (Some("x"), true, "Kept."));
    assert!(mask.dtypes.unwrap().iter().eq([DType::BOOL]));
    assert!(select.inputs[0].dtypes.is_none());
    assert!(select.kernels[0].dtypes.unwrap().iter().eq([DType::INT32]));
}

#[test]
fn the_library_lists_what_it_has() {
    opdock::init().unwrap();
    assert_eq!(opdock::version(), env!("CARGO_PKG_VERSION"));
    let ops = opdock::ops().unwrap();
    let names: Vec<_> = ops.iter().map(Op::name).collect();
    assert!(names.is_sorted() && names.contains(&"core.add") && names.contains(&"image.gray"));
    assert!(opdock::plugins().unwrap().iter().any(|plugin| plugin.name == "core"));
}

#[test]
fn several_outputs_come_from_run_all() {
    let (split, x, at) = (fixture("split", ""), vector(&[1, 2, 3]), vector(&[1i64]));
    refused(split.run(&[&x, &at]), Code::Type, "run_all");
    refused(split.call().num_outputs(3).run_all(&[&x, &at]), Code::Type, "fixture.split");
    let parts = split.call().run_all(&[&x, &at]).unwrap();
    let parts: Vec<_> = parts.iter().map(|part| part.to_vec::<i32>().unwrap()).collect();
    assert_eq!(parts, [vec![1], vec![2, 3]]);
}

#[test]
fn an_explanation_names_the_copies() {
    let reversed = View::strided(&[1.0f32, 4.0, 9.0], 2, &[3], &[-1]).unwrap();
    let explanation = fixture("root", "").explain(&[&reversed]).unwrap();
    assert_eq!((&*explanation.kernel, explanation.bytes_copied), ("cpu float32", 12));
    assert_eq!(explanation.copies[0].argument, "input 'x'");
    assert!(explanation.choices[0].refusal.is_none() && !explanation.is_fallback);
}

#[test]
fn threads_share_an_operator_and_keep_their_own_errors() {
    let (add, ones) = (Prepared::new("core.add", "").unwrap(), vector(&[1i64; 40]));
    thread::scope(|scope| {
        for id in 2..6 {
            let (add, ones) = (&add, &ones);
            scope.spawn(move || {
                let mut total = Tensor::zeros(DType::INT64, &[40], ones.device()).unwrap();
                for _ in 0..200 {
                    total = add.run(&[&total, ones]).unwrap();
                    let error = Op::find(&format!("no.op{id}"));
                    refused(error, Code::NotFound, &format!("no.op{id}"));
                }
                assert_eq!(total.as_slice::<i64>().unwrap(), [200; 40]);
            });
        }
    });
}
