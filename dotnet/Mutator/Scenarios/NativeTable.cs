using System;
using System.Runtime.CompilerServices;
using GcTest.Interop;

namespace GcTest.Scenarios;

/// <summary>The Rust handle table as managed code would use it, with a native call for each operation.</summary>
internal static unsafe class NativeTable
{
    [MethodImpl(Callback.Optimised)]
    public static void Cycle(TableEntryPoints entryPoints, Span<ulong> handles)
    {
        var alloc = (delegate* unmanaged[Cdecl]<IntPtr, uint, ulong>)entryPoints.alloc;
        var free = (delegate* unmanaged[Cdecl]<IntPtr, ulong, uint>)entryPoints.free;
        for (int i = 0; i < handles.Length; i++)
        {
            handles[i] = alloc(entryPoints.table, (uint)i);
        }

        uint freed = 0;
        foreach (ulong handle in handles)
        {
            freed += free(entryPoints.table, handle);
        }

        if (freed != handles.Length)
        {
            throw new InvalidOperationException($"expected to free {handles.Length} handles, but found {freed}");
        }
    }
}
