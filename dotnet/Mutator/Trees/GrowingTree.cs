using System.Runtime.CompilerServices;

namespace GcTest.Trees;

/// <summary>A tree that fills level by level, with one reference store a node and no scratch memory.</summary>
/// <remarks>
/// Nodes are numbered from 1 at the root, so the bits of a number spell the path to it. Sixteen
/// nodes in a row share the ancestor four levels up, which is looked up once for them all.
/// </remarks>
internal struct GrowingTree
{
    private const int Levels = 4;
    private const uint Siblings = 1 << Levels;

    private Node? _root;
    private Node? _ancestor;
    private uint _last;

    /// <summary>The nodes added since the root.</summary>
    public readonly uint Nodes => _root is null ? 0 : _last - 1;

    public readonly Node? Root => _root;

    public static GrowingTree Plant() => new() { _root = new Node(), _last = 1 };

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(Node node)
    {
        uint number = ++_last;
        if (number % Siblings == 0 || number < Siblings)
        {
            AddFromRoot(node, number);
        }
        else
        {
            _ancestor!.Child(number >> 3)!.Child(number >> 2)!.Child(number >> 1)!.Child(number) = node;
        }
    }

    [MethodImpl(Edge.Optimised | MethodImplOptions.NoInlining)]
    private void AddFromRoot(Node node, uint number)
    {
        int depth = 0;
        while (number >> depth > 1)
        {
            depth++;
        }

        Node parent = _root!;
        for (; depth > 1; depth--)
        {
            if (depth == Levels)
            {
                _ancestor = parent;
            }

            parent = parent.Child(number >> (depth - 1))!;
        }

        parent.Child(number) = node;
    }
}
