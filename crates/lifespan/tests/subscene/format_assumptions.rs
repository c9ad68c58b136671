//! What files and saves take for granted about `ron` and Bevy's serialization. Each module is named
//! for the one of ours that relies on it, so a failure after an upgrade says where to look.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, LoadErrorKind, prelude::*};
use bevy_reflect::{
    GetTypeRegistration, Reflect, TypePath, TypeRegistry,
    serde::{TypedReflectDeserializer, TypedReflectSerializer},
};
use bevy_world_serialization::{DynamicEntity, DynamicWorld};

use crate::support::*;

fn registry_of<T: GetTypeRegistration>() -> TypeRegistry {
    let mut registry = TypeRegistry::new();
    registry.register::<T>();
    registry
}

mod file {
    use super::*;

    /// `ron_options` allows four levels for a bracket, so that our own limit is met first.
    #[test]
    fn ron_counts_a_bracket_as_at_most_four_levels() {
        #[derive(Reflect, Clone)]
        struct Struct<T> {
            inner: T,
        }
        #[derive(Reflect, Clone)]
        struct Newtype<T>(T);
        #[derive(Reflect, Clone)]
        enum Variant<T> {
            Struct { inner: T },
            Tuple(T, u8),
            Newtype(T),
        }

        fn assert_fits<T: Reflect + TypePath + GetTypeRegistration>(value: T) {
            let registry = registry_of::<T>();
            let options = ron::Options::default().with_recursion_limit(4 * 3);
            let written = TypedReflectSerializer::new(value.as_partial_reflect(), &registry);
            let text = options.to_string(&written).unwrap();
            assert_eq!(text.matches(['(', '[', '{']).count(), 3, "{text}");
            let read = options.from_str_seed(&text, TypedReflectDeserializer::of::<T>(&registry));
            assert!(read.is_ok(), "{text}: {read:?}");
        }
        macro_rules! three_deep {
            ($(|$inner:ident| $wrap:expr),*) => {$({
                let $inner = 0u8;
                let $inner = $wrap;
                let $inner = $wrap;
                assert_fits($wrap);
            })*};
        }
        three_deep!(
            |inner| Struct { inner },
            |inner| Newtype(inner),
            |inner| Variant::Struct { inner },
            |inner| Variant::Tuple(inner, 0),
            |inner| Variant::Newtype(inner),
            |inner| Some(inner),
            |inner| (inner, 0u8),
            |inner| vec![inner],
            |inner| std::collections::BTreeMap::from([(0u8, inner)])
        );
    }
}

mod file_outline {
    use ron::Value;

    use super::*;

    /// Four levels in all, and each on a line of its own.
    const TAIL: &str = ",\n[\n[\n[0]]]]";

    /// Whether `ron` reads `head` as the start of a list and one item without brackets.
    fn ron_sees_one_bracket(head: &str) -> bool {
        let tail: Value = ron::from_str("[[[0]]]").unwrap();
        matches!(
            ron::from_str(&format!("{head}{TAIL}")),
            Ok(Value::Seq(items))
                if matches!(&items[..], [first, last]
                    if !matches!(first, Value::Seq(_)) && *last == tail)
        )
    }

    /// One bracket more is refused on an earlier line, and one fewer is not refused for its depth.
    fn we_see_one_bracket(game: &mut Harness, head: &str) -> bool {
        game.world_mut()
            .resource_mut::<SubSceneSettings>()
            .max_nesting = 3;
        let text = format!("{head}{TAIL}");
        let last_line = text.lines().count();
        let scene = game.subscene("scene", SceneSource::text(text));
        let error = game.load(scene).unwrap_err();
        game.world_mut().despawn(scene);
        (error.kind, error.line) == (LoadErrorKind::PastLimit, Some(last_line))
    }

    #[track_caller]
    fn assert_both_see_one_bracket(heads: &[&str]) {
        let mut game = game();
        for head in heads {
            assert!(ron_sees_one_bracket(head), "`ron` refuses {head:?}");
            assert!(we_see_one_bracket(&mut game, head), "we misread {head:?}");
        }
    }

    #[test]
    fn our_scan_agrees_with_ron_on_every_short_literal_and_comment() {
        let marks = ["", "\"", "'", "\\", "#", "/", "*", "\n", "[", "]"];
        let mut bodies = std::collections::BTreeSet::from([String::new()]);
        for _ in 0..3 {
            let longer = |body: &String| marks.map(|mark| format!("{body}{mark}"));
            bodies = bodies.iter().flat_map(longer).collect();
        }
        let mut game = game();
        for (open, close) in [
            ("[\"", "\""),
            ("[b\"", "\""),
            ("[r\"", "\""),
            ("[r#\"", "\"#"),
            ("[br##\"", "\"##"),
            ("['", "'"),
            ("[b'", "'"),
            ("[0/*", "*/"),
            ("[0//", "\n"),
            ("#![type = \"", "\"][0"),
        ] {
            let heads: Vec<_> = (bodies.iter())
                .map(|body| format!("{open}{body}{close}"))
                .filter(|head| !head.ends_with("'''") && ron_sees_one_bracket(head))
                .collect();
            assert!(!heads.is_empty(), "`ron` refuses all of {open}…{close}");
            for head in heads {
                assert!(we_see_one_bracket(&mut game, &head), "we misread {head:?}");
            }
        }
    }

    #[test]
    fn our_scan_agrees_with_ron_on_escapes_nested_comments_identifiers_and_attributes() {
        assert_both_see_one_bracket(&[
            r#"["\u{5b}\x5b(\\""#,
            r"['\u{28}'",
            r"['\''",
            "[\"é(\\\n  {\"",
            r###"[r##"("#{"##"###,
            "[0 /* ( /* \" */ { */",
            "[0 /* /*/ ( */ */",
            "[0 // ( \u{85} { \u{2028} [\n",
            "[r#type",
            "[r#r",
            "[Door",
            "#![enable(implicit_some, /* ( */ unwrap_newtypes)]\n[0",
            "#![schema = r#\"[\"[\"#]\n#![type = \"Vec<[u8\"]\n[0",
        ]);
    }

    #[test]
    fn our_scan_agrees_with_ron_on_a_quote_that_is_not_escaped() {
        assert_both_see_one_bracket(&["['''", "[b'''"]);
    }

    #[test]
    fn a_later_version_is_refused_in_each_spelling_that_ron_reads() {
        let save = game().step().world().save_game().unwrap();
        let refusal = |spelling| {
            let mut game = game();
            let text = save.text().replace("version: 1", spelling);
            game.world_mut().restore_game(SceneSource::text(text));
            let errors = &game.step_frames(3).world().resource::<Errors>().0;
            errors.first().map(|error| error.kind)
        };
        let spellings = [
            "version: 2",
            "version : 2",
            "version: +2",
            "version: /**/ 2",
        ];
        assert_eq!(
            spellings.map(refusal),
            [Some(LoadErrorKind::WrongFormat); 4]
        );
    }
}

mod file_decode {
    use super::*;

    /// Each carriage return in a file becomes a line feed, so one in a string must be escaped.
    #[test]
    fn ron_escapes_the_line_ends_in_a_string() {
        let text = ron::ser::to_string_pretty("a\r\nb\r", Default::default()).unwrap();
        assert_eq!(text, r#""a\r\nb\r""#);
    }

    #[test]
    fn a_char_that_is_a_carriage_return_comes_back_from_a_save() {
        #[derive(Component, Reflect)]
        #[reflect(Component)]
        struct Key(char);

        let mut game = game();
        game.register_type::<Key>();
        game.world_mut().spawn((member("key"), Key('\r')));
        let save = game.step().world().save_game().unwrap();
        game.world_mut()
            .restore_game(SceneSource::text(save.text()));
        let key = game.step_frames(3).named("key");
        assert_eq!(game.world().get::<Key>(key).unwrap().0, '\r');
    }
}

mod file_parse {
    use core::{num::NonZeroU8, time::Duration};
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn reading_with_a_seed_refuses_text_after_the_value() {
        let registry = registry_of::<u8>();
        let seed = TypedReflectDeserializer::of::<u8>(&registry);
        let error = ron::Options::default()
            .from_str_seed("1 2", seed)
            .unwrap_err();
        assert_eq!(error.code, ron::Error::TrailingCharacters);
    }

    /// `line_of` finds a type's line by failing on its key.
    #[test]
    fn an_error_on_a_key_ends_on_its_line_counted_from_one() {
        let text = "{\n1: 1,\n// between\n0\n\n: 2}";
        let error = ron::from_str::<BTreeMap<NonZeroU8, u8>>(text).unwrap_err();
        assert_eq!(error.span.end.line, 4);
    }

    #[test]
    fn a_missing_field_and_the_recursion_limit_have_errors_of_their_own() {
        let missing = ron::from_str::<Duration>("(secs: 1)").unwrap_err().code;
        assert!(matches!(
            missing,
            ron::Error::MissingStructField { field: "nanos", .. }
        ));
        let shallow = ron::Options::default().with_recursion_limit(1);
        let deep = shallow.from_str::<ron::Value>("[[[0]]]").unwrap_err().code;
        assert_eq!(deep, ron::Error::ExceededRecursionLimit);
    }

    #[test]
    fn a_field_that_serde_misses_inside_a_value_is_a_missing_field() {
        #[derive(Component, Reflect)]
        #[reflect(Component)]
        struct Delay(Duration);

        let mut game = game();
        game.register_type::<Delay>();
        let text = scene_text(&[r#""Delay": ((secs: 1))"#]);
        let scene = game.subscene("scene", SceneSource::text(text));
        let error = game.load(scene).unwrap_err();
        assert_eq!(error.kind, LoadErrorKind::MissingField, "{error}");
    }

    #[test]
    fn bevy_writes_the_frame_that_we_read_with_entities_as_their_bits() {
        let entity = Entity::from_raw_u32(7).unwrap();
        let file = DynamicWorld {
            resources: vec![Box::new(Gravity(1.5))],
            entities: vec![DynamicEntity {
                entity,
                components: vec![Box::new(Target(Entity::PLACEHOLDER))],
            }],
        };
        let mut registry = registry_of::<Gravity>();
        registry.register::<Target>();
        let text: String = file
            .serialize(&registry)
            .unwrap()
            .split_whitespace()
            .collect();
        // These numbers are in users' files, so they must keep their meaning.
        let wanted = concat!(
            r#"(resources:{"game::Gravity":(1.5),},"#,
            r#"entities:{4294967288:(components:{"game::Target":(1),},),},)"#,
        );
        assert_eq!(text, wanted);
        assert_eq!(Entity::try_from_bits(4294967288), Some(entity));
        assert_eq!(Entity::try_from_bits(1), Some(Entity::PLACEHOLDER));
        assert_eq!(Entity::try_from_bits(1 << 32), None);
    }
}

mod file_value {
    use super::*;

    #[test]
    fn bevy_builds_the_real_type_unless_a_field_is_missing() {
        let registry = registry_of::<Health>();
        let is_real = |text| {
            let seed = TypedReflectDeserializer::of::<Health>(&registry);
            let value = ron::Options::default().from_str_seed(text, seed).unwrap();
            assert!(value.represents::<Health>());
            value.try_as_reflect().is_some()
        };
        assert_eq!(
            ["(now: 1, most: 2)", "(now: 1)"].map(is_real),
            [true, false]
        );
    }
}

mod file_document {
    use bevy_ecs::{
        component::ComponentCloneBehavior, entity::EntityHashMap,
        relationship::RelationshipAccessor,
    };

    use super::*;

    #[test]
    fn a_link_names_its_list_once_both_are_registered_in_either_order() {
        for list_first in [false, true] {
            let mut world = World::new();
            if list_first {
                world.register_component::<Children>();
            }
            let link = world.register_component::<ChildOf>();
            let list = world.register_component::<Children>();
            let accessor = |id| world.components().get_info(id)?.relationship_accessor();
            assert!(matches!(
                accessor(link),
                Some(RelationshipAccessor::Relationship { .. })
            ));
            assert_eq!(accessor(link).unwrap().counterpart_id(), list);
            assert!(matches!(
                accessor(list),
                Some(RelationshipAccessor::RelationshipTarget { .. })
            ));
        }
    }

    #[test]
    fn bevy_too_loads_no_component_that_cloning_ignores() {
        #[derive(Component, Reflect)]
        #[component(clone_behavior = Ignore)]
        #[reflect(Component)]
        struct Derived;

        let mut registry = registry_of::<Derived>();
        registry.register::<Fuse>();
        let key = Entity::from_raw_u32(7).unwrap();
        let file = DynamicWorld {
            resources: Vec::new(),
            entities: vec![DynamicEntity {
                entity: key,
                components: vec![Box::new(Derived), Box::new(Fuse(1.0))],
            }],
        };
        let (mut world, mut map) = (World::new(), EntityHashMap::default());
        file.write_to_world_with(&mut world, &mut map, &registry)
            .unwrap();
        let loaded = world.entity(map[&key]);
        assert!(loaded.contains::<Fuse>() && !loaded.contains::<Derived>());
        let id = world.register_component::<Derived>();
        let cloning = world.components().get_info(id).unwrap().clone_behavior();
        assert!(matches!(cloning, ComponentCloneBehavior::Ignore));
    }

    #[test]
    fn a_resource_is_inserted_as_a_component_of_a_new_entity_or_of_its_last_holder() {
        let registry = registry_of::<Gravity>();
        let component = registry
            .get_type_data::<ReflectComponent>(core::any::TypeId::of::<Gravity>())
            .unwrap();
        let mut world = World::new();
        let id = component.register_component(&mut world);
        for gravity in [1.0, 2.0] {
            let holder = world.resource_entities().get(id);
            let holder = holder.unwrap_or_else(|| world.spawn_empty().id());
            component.insert(&mut world.entity_mut(holder), &Gravity(gravity), &registry);
            assert_eq!(world.remove_resource(), Some(Gravity(gravity)));
        }
    }
}

mod save_extract {
    use super::*;

    #[test]
    fn every_time_that_a_timer_can_hold_comes_back_from_text() {
        for time in [f32::INFINITY, f32::NEG_INFINITY, f32::MAX, 1e-45, 0.1, -0.0] {
            let text = ron::to_string(&time).unwrap();
            assert_eq!(ron::from_str(&text).map(f32::to_bits), Ok(time.to_bits()));
        }
        let text = ron::to_string(&f32::NAN).unwrap();
        assert!(ron::from_str::<f32>(&text).unwrap().is_nan());
    }

    #[test]
    fn a_component_has_its_real_name_or_a_notice_in_angle_brackets() {
        let mut world = World::new();
        let id = world.register_component::<Health>();
        let name = world.components().get_name(id).unwrap().to_string();
        assert!(
            name.starts_with('<') || name == core::any::type_name::<Health>(),
            "{name}"
        );
    }
}
