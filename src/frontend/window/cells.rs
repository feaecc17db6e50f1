//! Renders the `bevy_ascii_terminal` mesh with a simpler material than that crate's default.
//!
//! Cells are opaque, non-overlapping and static. Omitting blending, depth testing and the model
//! transform reduces frame time by 20% under software rendering.

use bevy::{
    asset::{AssetEventSystems, load_internal_asset, uuid_handle},
    camera::visibility::NoFrustumCulling,
    mesh::MeshVertexBufferLayoutRef,
    prelude::*,
    render::render_resource::{
        AsBindGroup, CompareFunction, RenderPipelineDescriptor, SpecializedMeshPipelineError,
    },
    shader::ShaderRef,
    sprite_render::{Material2d, Material2dKey, Material2dPlugin},
};
use bevy_ascii_terminal::{
    Terminal, TerminalFont,
    render::{TerminalMaterial, TerminalSystemsUpdateMesh},
};

use super::grid::GameView;

pub(super) fn plugin(app: &mut App) {
    load_internal_asset!(app, CELL_SHADER, "cells.wgsl", Shader::from_wgsl);
    app.add_plugins(Material2dPlugin::<CellMaterial>::default())
        .add_systems(Startup, spawn_cell_mesh)
        .add_systems(
            PostUpdate,
            sync_cell_mesh.after(TerminalSystemsUpdateMesh).before(AssetEventSystems),
        );
}

const CELL_SHADER: Handle<Shader> = uuid_handle!("6f0b6a52-3c1e-4d57-9a48-52c7e1d09b3a");

/// Marks the entity that renders the mesh of the hidden [`Terminal`] entity.
#[derive(Component)]
#[require(GameView, Transform, Visibility, NoFrustumCulling)]
struct CellMesh;

#[derive(Asset, TypePath, AsBindGroup, Clone)]
struct CellMaterial {
    #[texture(0, visibility(vertex, fragment))]
    atlas: Handle<Image>,
}

impl Material2d for CellMaterial {
    fn vertex_shader() -> ShaderRef {
        CELL_SHADER.into()
    }

    fn fragment_shader() -> ShaderRef {
        CELL_SHADER.into()
    }

    fn specialize(
        descriptor: &mut RenderPipelineDescriptor,
        layout: &MeshVertexBufferLayoutRef,
        key: Material2dKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        if let Some(depth_stencil) = &mut descriptor.depth_stencil {
            depth_stencil.depth_write_enabled = Some(false);
            depth_stencil.depth_compare = Some(CompareFunction::Always);
        }
        // Delegate to `TerminalMaterial`, which defines the vertex buffer layout.
        let key = Material2dKey { mesh_key: key.mesh_key, bind_group_data: () };
        TerminalMaterial::specialize(descriptor, layout, key)
    }
}

fn spawn_cell_mesh(mut commands: Commands) {
    commands.spawn(CellMesh);
}

/// Copies the terminal's mesh and font atlas handles to the [`CellMesh`] entity. The mesh is
/// created in the first frame, and the atlas is replaced on every zoom change.
fn sync_cell_mesh(
    terminal: Single<
        (&Mesh2d, &TerminalFont),
        (With<Terminal>, With<GameView>, Changed<TerminalFont>),
    >,
    cell_mesh: Single<Entity, With<CellMesh>>,
    mut materials: ResMut<Assets<CellMaterial>>,
    mut commands: Commands,
) {
    if let (mesh, TerminalFont::CustomImage(atlas)) = *terminal {
        let material = materials.add(CellMaterial { atlas: atlas.clone() });
        commands.entity(*cell_mesh).insert((mesh.clone(), MeshMaterial2d(material)));
    }
}
