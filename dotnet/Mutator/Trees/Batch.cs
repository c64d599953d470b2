using System;
using System.Runtime.InteropServices;

namespace GcTest.Trees;

// These fields are filled by the library, or through a span.
#pragma warning disable CS0649

/// <summary>One node to allocate, and its place in the batch once that is sorted by tree.</summary>
internal readonly struct PlacedNode(int sizeClass, int place)
{
    public readonly ushort SizeClass = (ushort)sizeClass;
    public readonly ushort Place = (ushort)place;
}

/// <summary>The next <paramref name="count"/> places of a batch belong to <paramref name="tree"/>.</summary>
internal readonly struct TreeShare(int tree, int count)
{
    public readonly ushort Tree = (ushort)tree;
    public readonly ushort Count = (ushort)count;
}

/// <summary>
/// Holds a batch's nodes until they are linked. It lives on the stack: an array on the heap would
/// grow old while it points at young nodes, and give the collector work that no profile asked for.
/// </summary>
internal struct StackBuffer
{
    public const int Length = 1024;

    private Four<Four<Four<Four<Four<Node>>>>> _nodes;

    public static Span<Node> SpanOf(ref StackBuffer buffer) => MemoryMarshal.CreateSpan(ref buffer._nodes.A.A.A.A.A, Length);

    private struct Four<T>
    {
        public T A, B, C, D;
    }
}
