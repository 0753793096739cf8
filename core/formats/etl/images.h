/* Which image lies at an address as the trace goes on, and so what a stack's addresses mean. */
#pragma once

#include "formats/etl/system.h"

/* In place of a process: the addresses that all processes share. */
#define ETL_KERNEL TM_NONE

typedef struct _EtlImages EtlImages;

EtlImages *etl_images_new(EtlSystem *system, const EtlScan *scan);
void etl_images_free(EtlImages *images);

/* Applies the loads and unloads up to this time, which never runs backward. */
void etl_images_advance(EtlImages *images, TmTime time);

/* The node of a stack that was taken now, in this process. */
guint32 etl_images_stack(EtlImages *images, guint32 process, EtlStack stack);

/* The path of the image at this address now, or 0. */
guint32 etl_images_path_at(EtlImages *images, guint32 process, guint64 address);

/* Whether the kernel ever loads the file of this path. */
gboolean etl_images_is_driver(const EtlImages *images, guint32 path);

/* Adds a fact, and a notice if frames cannot be named for want of PDB identities. */
void etl_images_describe(const EtlImages *images);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EtlImages, etl_images_free)
