namespace Tizen.NUI;

// The real Key and Wheel changed their base class at API 8. Here they have none, so that the app
// cannot call an inherited member.
public class Key
{
    internal Key(string name, StateType state, uint time) => (KeyPressedName, State, Time) = (name, state, time);

    public enum StateType
    {
        Down = 0,
        Up = 1,
    }

    public string KeyPressedName { get; set; }

    public StateType State { get; set; }

    public uint Time { get; set; }
}

public class Wheel
{
    internal Wheel(int z, int direction) => (Z, Direction) = (z, direction);

    public int Direction { get; }

    public int Z { get; }
}

public class Touch : BaseHandle
{
    private readonly PointStateType _state;
    private readonly Vector2 _position;

    internal Touch(PointStateType state, float x, float y) => (_state, _position) = (state, new Vector2(x, y));

    public PointStateType GetState(uint point) => _state;

    public Vector2 GetScreenPosition(uint point) => _position;
}

public enum PointStateType
{
    Down = 0,
    Up = 1,
}
