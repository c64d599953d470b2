using System;
using System.Runtime.CompilerServices;

namespace GcTest.Trees;

/// <summary>A tree that fills level by level, left first, with one reference store a node.</summary>
/// <remarks>Parents are found by walking down from the root, so nothing but the root is held.</remarks>
internal struct GrowingTree
{
    /// <summary>The level being filled, where the root's is 0, and how many nodes it has.</summary>
    private int _level;
    private int _filled;

    public Node? Root { get; private set; }

    /// <summary>The nodes added since the root.</summary>
    public readonly int Nodes => Root is null ? 0 : (1 << _level) - 2 + _filled;

    public static GrowingTree Plant() => new() { Root = new Node(), _level = 1 };

    [MethodImpl(Callback.Optimised)]
    public void Add(ReadOnlySpan<Node> nodes)
    {
        while (!nodes.IsEmpty)
        {
            int count = Math.Min(nodes.Length, (1 << _level) - _filled);
            Attach(Root!, 1 << _level, _filled, nodes[..count]);
            nodes = nodes[count..];
            _filled += count;
            if (_filled == 1 << _level)
            {
                (_level, _filled) = (_level + 1, 0);
            }
        }
    }

    /// <summary>Of the <paramref name="width"/> places on one level under a node, fills those from <paramref name="first"/>.</summary>
    [MethodImpl(Callback.Optimised)]
    private static void Attach(Node above, int width, int first, ReadOnlySpan<Node> nodes)
    {
        if (width == 16 && nodes.Length == 16)
        {
            AttachSixteen(above, nodes);
            return;
        }

        int half = width / 2;
        int onLeft = Math.Min(Math.Max(half - first, 0), nodes.Length);
        if (onLeft > 0)
        {
            AttachTo(ref above.Left, half, first, nodes[..onLeft]);
        }

        if (onLeft < nodes.Length)
        {
            AttachTo(ref above.Right, half, first + onLeft - half, nodes[onLeft..]);
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static void AttachTo(ref Node? child, int width, int first, ReadOnlySpan<Node> nodes)
    {
        if (width == 1)
        {
            child = nodes[0];
        }
        else
        {
            Attach(child!, width, first, nodes);
        }
    }

    /// <summary>Nearly every node comes this way. The loads come first, so that their cache misses overlap.</summary>
    [MethodImpl(Callback.Optimised)]
    private static void AttachSixteen(Node above, ReadOnlySpan<Node> nodes)
    {
        (Node a, Node b, Node c, Node d) = (above.Left!.Left!, above.Left.Right!, above.Right!.Left!, above.Right.Right!);
        (Node al, Node ar, Node bl, Node br) = (a.Left!, a.Right!, b.Left!, b.Right!);
        (Node cl, Node cr, Node dl, Node dr) = (c.Left!, c.Right!, d.Left!, d.Right!);
        (dr.Right, dr.Left, dl.Right, dl.Left) = (nodes[15], nodes[14], nodes[13], nodes[12]);
        (cr.Right, cr.Left, cl.Right, cl.Left) = (nodes[11], nodes[10], nodes[9], nodes[8]);
        (br.Right, br.Left, bl.Right, bl.Left) = (nodes[7], nodes[6], nodes[5], nodes[4]);
        (ar.Right, ar.Left, al.Right, al.Left) = (nodes[3], nodes[2], nodes[1], nodes[0]);
    }
}
