//! Gathers an entity's components from several places, so that one insert adds them all.
#![expect(
    unsafe_code,
    reason = "Bevy has no safe insert of components whose types are known only at run time"
)]

pub(crate) mod spoiled;

use core::{
    alloc::Layout,
    any::{Any, TypeId},
    mem::MaybeUninit,
    ptr::NonNull,
};
use std::alloc;

use bevy_ecs::{
    bundle::NoBundleEffect,
    component::{ComponentId, ComponentInfo},
    prelude::*,
    ptr::{MovingPtr, OwningPtr, Ptr},
    relationship::RelationshipAccessor,
    world::WorldId,
};
use bevy_reflect::{Reflect, ReflectFromPtr, TypeRegistry};

/// The components of one entity, before they enter the world. Hooks and observers then see all of
/// them at once. A later value replaces an earlier one of its type.
#[derive(Default)]
pub struct EntityDraft {
    /// The world that the component ids belong to.
    world: Option<WorldId>,
    values: Vec<Value>,
    /// What bundles do after their insert, as `children!` does.
    effects: Vec<Box<dyn FnOnce(&mut EntityWorldMut)>>,
}

/// One component on the heap.
struct Value {
    id: ComponentId,
    ty: Option<TypeId>,
    data: NonNull<u8>,
    layout: Layout,
    /// `None` once the component has been moved out.
    drop: Option<unsafe fn(OwningPtr<'_>)>,
}

impl Value {
    /// # Safety
    ///
    /// `data` must hold a component of this type, in memory that a `Box` of it could own.
    unsafe fn new(id: ComponentId, info: &ComponentInfo, data: NonNull<u8>) -> Self {
        Self {
            id,
            ty: info.type_id(),
            data,
            layout: info.layout(),
            drop: info.drop(),
        }
    }

    /// The entity that it names, if it is a relationship.
    ///
    /// # Safety
    ///
    /// Its id must be of `world`.
    unsafe fn related(&self, world: &World) -> Option<Entity> {
        let info = world.components().get_info(self.id)?;
        let &RelationshipAccessor::Relationship {
            entity_field_offset: offset,
            ..
        } = info.relationship_accessor()?
        else {
            return None;
        };
        // SAFETY: the accessor of this component says that it has an `Entity` at that offset.
        Some(unsafe { *<Ptr>::new(self.data).byte_add(offset).deref::<Entity>() })
    }
}

impl Drop for Value {
    fn drop(&mut self) {
        if let Some(drop) = self.drop {
            // SAFETY: the component is still there, and this is its type's function.
            unsafe { drop(OwningPtr::new(self.data)) };
        }
        if self.layout.size() > 0 {
            // SAFETY: the global allocator gave this memory, for this layout.
            unsafe { alloc::dealloc(self.data.as_ptr(), self.layout) };
        }
    }
}

fn allocate(layout: Layout) -> NonNull<u8> {
    let data = match layout.size() {
        0 => core::ptr::without_provenance_mut(layout.align()),
        // SAFETY: the size is not zero.
        _ => unsafe { alloc::alloc(layout) },
    };
    NonNull::new(data).unwrap_or_else(|| alloc::handle_alloc_error(layout))
}

impl EntityDraft {
    /// Adds the components of `bundle`.
    pub fn push(&mut self, world: &mut World, bundle: impl Bundle<Effect: NoBundleEffect>) {
        self.take_components(world, bundle);
    }

    /// Adds the components of `bundle`, and runs its effect after the insert.
    pub fn push_with_effect<B: Bundle>(&mut self, world: &mut World, bundle: B) {
        let mut rest = self.take_components(world, bundle);
        self.effects.push(Box::new(move |entity| {
            // SAFETY: `rest` is what `get_components` left of the bundle, and this runs once.
            unsafe { B::apply_effect(MovingPtr::new(NonNull::from(&mut rest)), entity) };
        }));
    }

    /// Adds a boxed component, such as a reflected one, without copying it.
    ///
    /// # Panics
    ///
    /// If `id` is not the id of the value's type in `world`.
    pub fn push_boxed(&mut self, world: &World, id: ComponentId, value: Box<dyn Any>) {
        self.bind(world);
        let info = (world.components().get_info(id))
            .filter(|info| ComponentInfo::type_id(info) == Some((*value).type_id()))
            .expect("a boxed component must have the type that its id stands for");
        let data = NonNull::from(Box::leak(value)).cast();
        // SAFETY: the type was checked, and the memory is from a `Box`.
        self.put(unsafe { Value::new(id, info, data) });
    }

    /// The value that was pushed for `C`.
    pub fn get<C: Component>(&self) -> Option<&C> {
        let value = &self.values[self.position::<C>()?];
        // SAFETY: it holds a `C`, which is borrowed for as long as the draft is.
        Some(unsafe { value.data.cast().as_ref() })
    }

    /// Removes the value that was pushed for `C`.
    pub fn take<C: Component>(&mut self) -> Option<C> {
        let mut value = self.values.remove(self.position::<C>()?);
        value.drop = None;
        // SAFETY: it holds a `C`, which it will not drop now.
        Some(unsafe { value.data.cast().read() })
    }

    /// Whether it has neither a value nor an effect.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.effects.is_empty()
    }

    /// Keeps the values of the components for which `keep` holds.
    pub fn retain(&mut self, mut keep: impl FnMut(ComponentId) -> bool) {
        self.values.retain(|value| keep(value.id));
    }

    /// The values whose types are in `registry`.
    pub fn reflected(&self, registry: &TypeRegistry) -> impl Iterator<Item = &dyn Reflect> {
        self.values.iter().filter_map(|value| {
            let from_ptr = (registry.get_type_data::<ReflectFromPtr>(value.ty?))
                .filter(|from_ptr| Some(ReflectFromPtr::type_id(from_ptr)) == value.ty)?;
            // SAFETY: it holds the type that `from_ptr` is for, borrowed for as long as the draft.
            Some(unsafe { from_ptr.ptr_as_reflect(Ptr::new(value.data)) })
        })
    }

    /// Whether the insert would add `C`, as a value or as a required component.
    pub fn adds<C: Component>(&self, world: &World) -> bool {
        world.component_id::<C>().is_some_and(|wanted| {
            self.values.iter().any(|value| {
                value.id == wanted
                    || (world.components().get_info(value.id)).is_some_and(|info| {
                        info.required_components().iter_ids().any(|id| id == wanted)
                    })
            })
        })
    }

    /// The entities that its relationships name, such as its parent.
    pub fn related(&self, world: &World) -> impl Iterator<Item = Entity> {
        let is_own = self.world == Some(world.id());
        let values = self.values.iter().filter(move |_| is_own);
        // SAFETY: the values are of this world.
        values.filter_map(move |value| unsafe { value.related(world) })
    }

    /// Removes the relationships that name an entity which is not in the world.
    pub fn drop_broken_links(&mut self, world: &World) {
        self.bind(world);
        self.values.retain(|value| {
            // SAFETY: `bind` has checked that the values are of this world.
            let related = unsafe { value.related(world) };
            related.is_none_or(|entity| world.entities().contains_spawned(entity))
        });
    }

    /// Inserts everything on `entity`, unless that is gone, and leaves the draft empty.
    pub fn insert(&mut self, world: &mut World, entity: Entity) {
        self.bind(world);
        let mut values = core::mem::take(&mut self.values);
        let effects = core::mem::take(&mut self.effects);
        if world.entities().contains_spawned(entity) && !values.is_empty() {
            insert_values(world, entity, &mut values);
        }
        for effect in effects {
            // An observer may have despawned it.
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                effect(&mut entity);
            }
        }
        values.clear();
        self.values = values;
    }

    fn take_components<B: Bundle>(&mut self, world: &mut World, bundle: B) -> MaybeUninit<B> {
        self.bind(world);
        let bundle_id = world.register_bundle::<B>().id();
        let registered = world
            .bundles()
            .get(bundle_id)
            .expect("it was just registered");
        let mut ids = registered.iter_explicit_components();
        let mut take = |_, component: OwningPtr<'_>| {
            let (id, info) = (ids.next())
                .and_then(|id| Some((id, world.components().get_info(id)?)))
                .expect("a bundle has one id for each of its components");
            let data = allocate(info.layout());
            // SAFETY: a bundle hands its components over in the order of its ids, and `data` is
            // new memory of that component's layout.
            self.put(unsafe {
                core::ptr::copy_nonoverlapping(
                    component.as_ptr(),
                    data.as_ptr(),
                    info.layout().size(),
                );
                Value::new(id, info, data)
            });
        };
        let mut bundle = MaybeUninit::new(bundle);
        // SAFETY: the bundle is whole, and only its effect reads it after this.
        unsafe { B::get_components(MovingPtr::from_value(&mut bundle), &mut take) };
        bundle
    }

    fn put(&mut self, value: Value) {
        match self.values.iter_mut().find(|old| old.id == value.id) {
            Some(old) => *old = value,
            None => self.values.push(value),
        }
    }

    fn position<C: Component>(&self) -> Option<usize> {
        let ty = Some(TypeId::of::<C>());
        self.values.iter().position(|value| value.ty == ty)
    }

    fn bind(&mut self, world: &World) {
        let own = *self.world.get_or_insert(world.id());
        assert!(
            own == world.id(),
            "the world was replaced while an entity was being put together"
        );
    }
}

fn insert_values(world: &mut World, entity: Entity, values: &mut [Value]) {
    let mut ids: Vec<_> = values.iter().map(|value| value.id).collect();
    if spoiled::any(world) {
        // In another order it is another list.
        for _ in 0..ids.len() {
            if spoiled::contains(world, &ids) {
                ids.rotate_left(1);
                values.rotate_left(1);
            }
        }
        if spoiled::contains(world, &ids) {
            return insert_one_by_one(world, entity, values);
        }
    }
    spoiled::note_if_panics(world, &ids, |world| {
        let components = values.iter_mut().map(|value| {
            value.drop = None;
            // SAFETY: the component is there, and Bevy owns it from here on.
            unsafe { OwningPtr::new(value.data) }
        });
        // SAFETY: the ids are of this world, and match the components one by one.
        unsafe { world.entity_mut(entity).insert_by_ids(&ids, components) };
    });
}

#[cold]
fn insert_one_by_one(world: &mut World, entity: Entity, values: &mut [Value]) {
    let own = world.id();
    for value in values {
        let is_same_world = world.id() == own;
        if is_same_world && let Ok(mut entity) = world.get_entity_mut(entity) {
            value.drop = None;
            // SAFETY: the id is of this world and of this component, which Bevy owns from here on.
            unsafe { entity.insert_by_id(value.id, OwningPtr::new(value.data)) };
        }
    }
}
