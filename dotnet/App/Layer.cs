using System;
using System.Collections.Generic;
using GcTest.Interop;
using Tizen.NUI;
using Tizen.NUI.BaseComponents;

namespace GcTest.App;

/// <summary>Views of one kind, above those of earlier layers.</summary>
internal sealed class Layer<TView>
    where TView : View
{
    private readonly View _parent;
    private readonly List<Slot<TView>> _slots = [];
    private readonly Func<TView> _newView;

    public Layer(Window window, View parent, Func<TView> newView)
    {
        _parent = parent;
        _newView = newView;
        window.Add(_parent);
    }

    public Slot<TView> this[int index] => _slots[index];

    /// <summary>Spare views are not pooled: a chart's hundreds would add to the next run's live heap.</summary>
    public void Resize(uint count)
    {
        while (_slots.Count > count)
        {
            TView spare = _slots[^1].View;
            _slots.RemoveAt(_slots.Count - 1);
            _parent.Remove(spare);
            spare.Dispose();
        }

        while (_slots.Count < count)
        {
            _slots.Add(new Slot<TView>(_newView()));
            _parent.Add(_slots[^1].View);
        }
    }
}

/// <summary>A view and what it shows, since reading that back from NUI allocates.</summary>
internal sealed class Slot<TView>(TView view)
    where TView : View
{
    public TView View { get; } = view;

    public AppItem? Shown { get; private set; }

    public string Text { get; set; } = "";

    public void MoveTo(AppItem item)
    {
        if (Shown?.x != item.x)
        {
            View.PositionX = item.x;
        }

        if (Shown?.y != item.y)
        {
            View.PositionY = item.y;
        }

        if (Shown?.width != item.width)
        {
            View.SizeWidth = item.width;
        }

        if (Shown?.height != item.height)
        {
            View.SizeHeight = item.height;
        }

        Shown = item;
    }
}
